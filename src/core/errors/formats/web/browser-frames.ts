import { skipLines } from "../../lines.ts";
import type { Frame } from "../../recognition.ts";
import { parseFrame, toScriptFrame } from "../javascript/frames.ts";

const POSITION = /:(?<line>\d+)(?::(?<column>\d+))?/.source;

const LAYOUTS: readonly RegExp[] = [
  // error.stack in Firefox and Safari
  new RegExp(String.raw`^\s*(?!\s)(?<name>[^@:]{0,200})@(?<file>\S+?)${POSITION}$`),
  // Chromium's console
  new RegExp(String.raw`^\s*(?!\s)(?<name>[^@:]{0,200}?)\s?@\s(?<file>\S+?)${POSITION}$`),
  // Firefox's console
  new RegExp(String.raw`^\s+(?<name>\S+) (?<file>[a-z-]+:\S+?|\S+\.\w+)${POSITION}$`),
  // Safari's console
  /^\s+(?!\s)(?<name>[^:]{1,200}?) \((?<file>[^\s,]+?)(?::|, line )(?<line>\d+)(?::(?<column>\d+))?\)$/,
];

/** Native calls, Firefox's folded libraries and closing place, and the marks between asynchronous stacks. */
const FILLER =
  /^(?:[\w\s]*@?\[native code\]|\s+[A-Za-z]+(?: \d+)?|\s*[\w.]+ \(async\)|await in \S+|Promise\.\w+|set(?:Timeout|Interval)|Show \d+ more frames?|\s+\(Async: .*\)|[\w.-]+:\d+:\d+)$/;
/** Firefox names a closure after the function that holds it, as `render/<`. */
const NAMELESS = /<$|^\(anonymous|^(?:global|module|eval) code$/i;
const ASYNC_CAUSE = /^.*\*/;

export function parseBrowserFrame(line: string): Frame | undefined {
  const groups = LAYOUTS.find((layout) => layout.test(line))?.exec(line)?.groups;
  if (!groups) return undefined;
  const name = groups.name?.replace(ASYNC_CAUSE, "").split("/").at(-1) ?? "";
  return toScriptFrame({ ...groups, name: NAMELESS.test(name) ? undefined : name });
}

export function isAnyFrame(line: string): boolean {
  return (parseFrame(line) ?? parseBrowserFrame(line)) !== undefined;
}

/** The frames from line `at` on. Chromium follows an error's own stack with the one that logged it. */
export function readStack(lines: readonly string[], at: number): { frames: Frame[]; end: number } {
  const end = skipLines(lines, at, [isAnyFrame, FILLER]);
  const stack = lines.slice(at, end);
  const thrown = stack.flatMap((line) => parseFrame(line) ?? []);
  return { frames: thrown.length > 0 ? thrown : stack.flatMap((line) => parseBrowserFrame(line) ?? []), end };
}
