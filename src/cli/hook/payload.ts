import { withDeadline, withinDeadline } from "../../core/deadline.ts";
import type { JsonCondenser } from "../input/json-condenser.ts";
import { readPieces } from "../input/text.ts";

/** Up to here, parsing it whole is quicker than loading the streaming parser. */
const SHORT_CHARS = 1024 * 1024;
const INPUT_MS = 5_000;
const MORE_MS_WHEN_LONG = 10_000;

/** The event's JSON, with a long output condensed, and how much longer than usual the hook may take over it. */
export async function readPayload(): Promise<{ json: string; extraMs: number }> {
  let short = "";
  let condenser: JsonCondenser | undefined;
  const reading = readPieces(process.stdin, (piece) => {
    if (!condenser && short.length + piece.length > SHORT_CHARS) {
      const { createCondenser }: typeof import("./long-payload.ts") = require("./long-payload.ts");
      condenser = createCondenser();
      condenser.push(short);
    }
    if (condenser) condenser.push(piece);
    else short += piece;
  });

  await withinDeadline(reading, INPUT_MS);
  const extraMs = condenser ? MORE_MS_WHEN_LONG : 0;
  await withDeadline(reading, extraMs, "The input did not end in time.");
  return { json: condenser ? (condenser.text() ?? "") : short, extraMs };
}
