import { AnyMap, type TraceMap } from "@jridgewell/trace-mapping";
import * as z from "zod";
import { Failure } from "../../../core/failure.ts";
import { parseJson } from "../../../core/json.ts";

const MAX_LINES = 2_000_000;

const Extent = z.object({
  mappings: z.string().optional(),
  get sections() {
    return z.array(z.object({ offset: z.object({ line: z.int().min(0) }), map: Extent })).optional();
  },
});
type Extent = z.infer<typeof Extent>;

export function parseMap(text: string): TraceMap {
  // A server may put this before JSON, to keep it from being run as a script.
  const json = text.replace(/^\)\]\}'.*/, "");
  const extent = parseJson(Extent, json);
  if (extent && countLines(extent) > MAX_LINES)
    throw new Failure("too_large", "Its source map covers over two million lines.");
  try {
    if (extent) return AnyMap(json);
  } catch {
    // Reported below.
  }
  throw new Failure("invalid_argument", "Its source map is not valid.");
}

/** Each takes memory, and a section's offset can claim any number of them in a few bytes. */
function countLines({ mappings = "", sections = [] }: Extent): number {
  const own = mappings.length - mappings.replaceAll(";", "").length;
  return sections.reduce((most, { offset, map }) => Math.max(most, offset.line + countLines(map)), own);
}
