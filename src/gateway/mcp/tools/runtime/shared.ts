import * as z from "zod";
import type { Checkout } from "../../../../core/projects/checkout.ts";

/** debug-toolkit's users pass it to each of these tools. None needs it. */
export const sessionId = z.string().trim().max(128).optional();

/** The relay that knows which origins are being served, where there is one. */
export function relayWithPages({ servers, relayId }: Checkout): string {
  return servers[0] ?? relayId;
}
