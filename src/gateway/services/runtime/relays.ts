import { withinDeadline } from "../../../core/deadline.ts";
import { toResult } from "../../../core/failure.ts";
import type { Checkout } from "../../../core/projects/checkout.ts";
import type { InputOf, OperationName, OutputOf } from "../../../core/protocol/operations.ts";
import type { CallContext } from "../../mcp/tools/tool.ts";

/** Time for a relay that is awake to answer from its memory. */
export const GLANCE_MS = 2_000;

/** Each process that may have captured something in a checkout: its dev servers, and the relay that runs commands. */
export function capturingRelays({ servers, relayId }: Checkout): string[] {
  return [...new Set([...servers, relayId])];
}

/** Two agents of one user each have their own idea of what is new. */
export function readerOf({ principal, through }: CallContext): string {
  return `${principal.credentialId} ${through?.bridge ?? ""}`;
}

/** For what an answer can do without. Undefined from a relay that is old, asleep or out of the caller's scope. */
export async function glance<Name extends OperationName>(
  { tenant, principal }: CallContext,
  relayId: string,
  operation: Name,
  input: InputOf<Name>,
): Promise<OutputOf<Name> | undefined> {
  if (!principal.scopes.includes("relay")) return undefined;
  const told = await withinDeadline(
    toResult(() => tenant.relay(principal.user.id, relayId, operation, input)),
    GLANCE_MS,
  );
  return told?.ok ? told.value : undefined;
}
