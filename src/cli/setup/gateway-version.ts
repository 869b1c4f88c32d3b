import * as z from "zod";
import { refusalIn, send } from "../../client/http.ts";
import { parseJson } from "../../core/json.ts";

const Version = z.object({ name: z.literal("dejabug"), version: z.string() });

/** Fails unless it is a gateway that answers at this address. */
export async function gatewayVersion(origin: string): Promise<string> {
  const answer = await send({ origin }, "/version", {}, undefined);
  const version = parseJson(Version, answer.body)?.version;
  if (version === undefined) throw refusalIn(origin, answer);
  return version;
}
