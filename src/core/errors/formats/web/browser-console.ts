import { findLine, skipLines } from "../../lines.ts";
import { type Frame, toThrown } from "../../thrown.ts";
import { type Format, type Reading, toReading } from "../format.ts";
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

/** Chromium prints the location that logged a message before the message. */
export const SOURCE = /(?:(?<file>[^\s:]{1,200}):(?<line>\d+) +)?/.source;
const LABELS = /^(?:\S+:\d+ +)?(?:\[Error\] )?(?:Uncaught (?:\(in promise\) )?|Unhandled Promise Rejection: )?/;
/** Firefox and Safari print the location after the message, as Chromium does for a syntax error. */
const TRAILING_PLACE =
  /\s(?:\((?:at )?)?(?<file>[^\s:(]{1,200}\.\w{2,6}(?:\?[^\s:]*)?)(?::|, line )(?<line>\d+)(?::(?<column>\d+))?\)?$/;
const ENTRY = /^(?:\S+:\d+ |Uncaught |\[(?:Error|Warning|Log)\] )/;
const MAX_MESSAGE_LINES = 6;

/** An uncaught error, copied from the console of any browser. */
export const browserConsole: Format = {
  isFolderHidden: true,
  keyword: /Uncaught|\[Error\]|Unhandled/,
  opening: new RegExp(
    String.raw`^${SOURCE}(?:Uncaught (?:\(in promise\) |\w*(?:Error|Exception)\b)|\[Error\] (?:\w*Error: |Unhandled Promise)|Unhandled Promise Rejection: )`,
  ),
  read({ lines, at, groups }) {
    const next = findLine(lines, at + 1, [isAnyFrame, ENTRY], at + MAX_MESSAGE_LINES);
    const stack = isAnyFrame(lines[next] ?? "") ? next : at + 1;
    return readEntry(lines, at, stack, groups.file ? [toScriptFrame(groups)] : []);
  },
};

/** A stack that is not V8's, under whatever was logged with it. */
export const browserStack: Format = {
  isFolderHidden: true,
  keyword: /:\d+$/,
  opening:
    /^(?:\s*(?!\s)[^@:]{0,200}@(?:\s\S+|(?:https?|file|webpack[\w-]*):\/\/\S+|\S+\.[cm]?[jt]sx?:\d+)|\s+\S+ (?:https?|webpack[\w-]*):\/\/\S+\.[a-z]{2,6}(?:\?[^\s:]*)?):\d+$/,
  read({ lines, at, floor }) {
    if (at === floor || !lines[at - 1] || !parseBrowserFrame(lines[at] ?? "")) return undefined;
    return readEntry(lines, at - 1, at, []);
  },
};

function readEntry(lines: readonly string[], at: number, stack: number, source: Frame[]): Reading {
  const text = (lines[at] ?? "").replace(LABELS, "");
  const trailing = TRAILING_PLACE.exec(text)?.groups;
  const { type, message } = toThrown(text.replace(TRAILING_PLACE, ""));
  const { frames, end } = readStack(lines, stack);
  const logged = trailing ? [toScriptFrame(trailing)] : source;
  const thrown = {
    // Firefox alone has a type of its own for a stack overflow.
    type: type === "InternalError" && message === "too much recursion" ? "RangeError" : type,
    message: [message, ...lines.slice(at + 1, stack)].join("\n").trim(),
    frames: frames.length > 0 ? frames : logged,
  };
  return toReading(type?.endsWith("Warning") ? "warning" : "error", thrown, end);
}

function parseBrowserFrame(line: string): Frame | undefined {
  const groups = LAYOUTS.find((layout) => layout.test(line))?.exec(line)?.groups;
  if (!groups) return undefined;
  const name = groups.name?.replace(ASYNC_CAUSE, "").split("/").at(-1) ?? "";
  return toScriptFrame({ ...groups, name: NAMELESS.test(name) ? undefined : name });
}

function isAnyFrame(line: string): boolean {
  return (parseFrame(line) ?? parseBrowserFrame(line)) !== undefined;
}

/** The frames from line `at` on. Chromium follows an error's own stack with the one that logged it. */
export function readStack(lines: readonly string[], at: number): { frames: Frame[]; end: number } {
  const end = skipLines(lines, at, [isAnyFrame, FILLER]);
  const stack = lines.slice(at, end);
  const thrown = stack.flatMap((line) => parseFrame(line) ?? []);
  return { frames: thrown.length > 0 ? thrown : stack.flatMap((line) => parseBrowserFrame(line) ?? []), end };
}
