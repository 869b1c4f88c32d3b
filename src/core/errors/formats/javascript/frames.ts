import { type FrameText, toFrame } from "../../frame.ts";
import type { Frame } from "../../recognition.ts";

const V8_FRAME = /^\s*at (?:async )?(?<call>.+?)(?: \{|,)?$/;
const VITEST_FRAME = /^\s*❯ (?:(?<name>(?:(?:new|async|get|set) )?[^\s/]+) )?(?<place>\S.*:\d+:\d+)$/;
const PLACE = /^(?<file>.+?):(?<line>\d+)(?::(?<column>\d+))?$/;
const NO_FILE = /^(?:<anonymous>|native|index \d+|unknown location)$|^eval at /;
const ALIAS = / \[as [^\]]{1,100}\]$/;

export function isFrame(line = ""): boolean {
  return splitFrame(line) !== undefined;
}

export function parseFrame(line: string): Frame | undefined {
  const text = splitFrame(line);
  return text && toFrame(text);
}

function splitFrame(line: string): FrameText | undefined {
  const call = V8_FRAME.exec(line)?.groups?.call;
  if (call) return splitCall(call);
  const { name, place } = VITEST_FRAME.exec(line)?.groups ?? {};
  return place ? splitPlace(place, name) : undefined;
}

/** `name (place)`, or a place alone. Paths hold brackets too, so the first one opens the place. */
function splitCall(call: string): FrameText | undefined {
  const open = call.endsWith(")") ? call.indexOf(" (") : -1;
  if (open < 0) return splitPlace(call, undefined);
  return splitPlace(call.slice(open + 2, -1), call.slice(0, open).replace(ALIAS, ""));
}

function splitPlace(place: string, name: string | undefined): FrameText | undefined {
  if (NO_FILE.test(place)) return { name };
  const groups = PLACE.exec(place)?.groups;
  return groups && { file: groups.file, line: groups.line, column: groups.column, name };
}
