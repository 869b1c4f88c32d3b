import { findIndentEnd, findLine, skipLines } from "../../lines.ts";
import { detectLanguage } from "../../paths/file-kinds.ts";
import { namesErrorType } from "../../thrown.ts";
import { type Cursor, type Format, toReading } from "../format.ts";
import { parseChain } from "./chain.ts";
import { isFrame, parseFrame } from "./frames.ts";

const MAX_MESSAGE_LINES = 60;

const RUN_BY_V8 = ["javascript", "typescript", "html", undefined];
const STACK_GOES_ON = /^\s*(?:\.\.\. \d+ (?:lines matching|more)|Emitted 'error' event|Caused [bB]y: )/;
/** An error can be named anything, but these labels belong to a longer message. */
const ANY_NAME = /^(?!Expected|Received|Actual|Details?|Hint|Reason|Cause|Require)[A-Z][a-z]\w*: /;
/** Notes on a failure that was already printed: React's on where it came from, and `child_process`'s. */
const ECHO = /The above error occurred in |^Command failed: .*$/;
/** A browser's console shows such a file by its name alone. */
const SERVED = /[ (]https?:\/\//;
const LOG_LINE = /^\W{0,2}(?:TRACE|DEBUG|INFO|WARN)\b/i;

/** `error.stack` as Node, Deno, Bun and Chrome write it, wherever it was logged. */
export const v8Stack: Format = {
  // The column sets these apart from the JVM's frames.
  opening:
    /^\s*(?:at .*(?::\d+:\d+\)?|\(<anonymous>\))(?: \{)?|(?<= {2})at [a-z][a-z\d]{0,9}|in \w+ \((?:at|created by) .*\))$/,
  read(cursor) {
    const { lines, at } = cursor;
    const start = isFirstFrame(cursor) ? findMessageStart(cursor) : undefined;
    if (start === undefined) return undefined;
    const end = findStackEnd(lines, at);
    const chain = parseChain(lines.slice(start, end));
    const isFolderHidden = lines.slice(at, end).some((line) => SERVED.test(line));
    const isWarning = chain[0].type?.endsWith("Warning") || ECHO.test(chain[0].message);
    return toReading(isWarning ? "warning" : "error", chain, end, { isFolderHidden });
  },
};

function isFirstFrame({ lines, at }: Cursor): boolean {
  const language = detectLanguage(parseFrame(lines[at] ?? "")?.file ?? "");
  return RUN_BY_V8.includes(language) && !isFrame(lines[at - 1]);
}

/** The nearest line above that names a type, or else the line just above. */
function findMessageStart({ lines, at, floor }: Cursor): number | undefined {
  if (at > floor && ANY_NAME.test(lines[at - 1] ?? "")) return at - 1;
  for (let start = at - 1; start >= Math.max(floor, at - MAX_MESSAGE_LINES); start--) {
    const line = lines[start] ?? "";
    if (namesErrorType(line)) return start;
    if (LOG_LINE.test(line)) break;
  }
  return at > floor && lines[at - 1] ? at - 1 : undefined;
}

/** The end of an error whose message starts at line `at`. It has no stack if a `boundary` line comes before one. */
export function findErrorEnd(lines: readonly string[], at: number, boundary: RegExp): number {
  const stack = findLine(lines, at, [boundary, isFrame], at + MAX_MESSAGE_LINES);
  return isFrame(lines[stack]) ? findStackEnd(lines, stack) : findIndentEnd(lines, at);
}

/** Past the frames from line `at` on, and past the error's properties if they follow in braces. */
function findStackEnd(lines: readonly string[], at: number): number {
  const end = skipLines(lines, at + 1, [isFrame, STACK_GOES_ON]);
  return lines[end - 1]?.endsWith(" {") ? findIndentEnd(lines, end) : end;
}
