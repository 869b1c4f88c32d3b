import { Failure } from "../../core/failure.ts";
import { parseJson } from "../../core/json.ts";
import { THROUGH_HEADER, Through } from "../../core/protocol/bridge.ts";

/** Undefined for a client that connects directly. It can only choose among the caller's own projects and relays. */
export function throughOf(request: Request): Through | undefined {
  const header = request.headers.get(THROUGH_HEADER);
  if (header === null) return undefined;
  const through = parseJson(Through, new URLSearchParams(`json=${header}`).get("json") ?? "");
  if (through) return through;
  throw new Failure("invalid_argument", `The ${THROUGH_HEADER} header is not as \`dejabug mcp\` writes it.`);
}
