import { toFrame } from "../../frame.ts";
import type { Frame } from "../../recognition.ts";

const V8_FRAME = /^\s*at (?:async )?(?<call>.+?)(?: \{|,)?$/;
const VITEST_FRAME = /^\s*❯ (?:(?<name>(?:(?:new|async|get|set) )?[^\s/]+) )?(?<place>\S.*:\d+:\d+)$/;
const PLACE = /^(?<file>.+?):(?<line>\d+)(?::(?<column>\d+))?$/;
const NO_FILE = /^(?:<anonymous>|native|index \d+|unknown location)$/;
const ALIAS = / \[as [^\]]{1,100}\]$/;

export function parseFrame(line: string): Frame | undefined {
  const call = V8_FRAME.exec(line)?.groups?.call;
  if (call) return parseCall(call);
  const { name, place } = VITEST_FRAME.exec(line)?.groups ?? {};
  return place ? frameAt(place, name) : undefined;
}

/** `name (place)`, or a place alone. Paths hold brackets too, so the first one opens the place. */
export function parseCall(call: string): Frame | undefined {
  const open = call.endsWith(")") ? call.indexOf(" (") : -1;
  if (open < 0) return frameAt(call, undefined);
  return frameAt(call.slice(open + 2, -1), call.slice(0, open).replace(ALIAS, ""));
}

export function frameAt(place: string, name: string | undefined): Frame | undefined {
  if (NO_FILE.test(place) || place.startsWith("eval at ")) return toFrame({ name });
  const groups = PLACE.exec(place)?.groups;
  return groups && toFrame({ ...groups, name });
}
