import { findLine, measureIndent, splitAt } from "../../lines.ts";
import type { Thrown } from "../../recognition.ts";
import { type Chain, parseTypedMessage } from "../format.ts";
import { isFrame, parseFrame } from "./frames.ts";
import { stripLevel } from "./tags.ts";

export const MAX_MESSAGE_LINES = 40;
export const CLASS_NAME = /(?:[a-z][\w$]{0,60}\.){1,12}[A-Z][\w$]{0,120}/.source;

const THROWABLE = new RegExp(`^(?<type>${CLASS_NAME}|[A-Z][\\w$]*(?:Exception|Error))(?::(?: |$)(?<message>.*)|$)`);
const CAUSE = /^\s*(?:Caused by|Cause):(?: |$)/;
const SUPPRESSED = /^\s*Suppressed: /;
const ELISION = /^\s*(?:\.\.\.(?: \d+ .*)?|\[\.\.\.\]|at [^(]*\(.*\)|\(Coroutine boundary\))$/;

/** A throwable with its causes, from lines that begin with its `toString()`. */
export function parseTrace(block: readonly string[]): Chain {
  const links = splitAt(withoutSuppressed(block.map(stripLevel)), CAUSE);
  const [error = parseLink([]), ...causes] = links.filter((link) => link.some(Boolean)).map(parseLink);
  // A wrapper that was given no message of its own repeats its cause.
  const [cause] = causes;
  const isEcho = cause?.type !== undefined && error.message.startsWith(cause.type);
  return [isEcho ? { ...error, message: "" } : error, ...causes];
}

/** What failed while cleaning up is not a cause, and neither are its own causes, which are indented with it. */
function withoutSuppressed(block: readonly string[]): string[] {
  let margin = Infinity;
  return block.filter((line) => {
    if (CAUSE.test(line) && measureIndent(line) < margin) margin = Infinity;
    else if (SUPPRESSED.test(line)) margin = Math.min(margin, Math.max(measureIndent(line), 1));
    return margin === Infinity;
  });
}

function parseLink(link: readonly string[]): Thrown {
  const start = findLine(link, 0, Boolean);
  const stack = findLine(link, start, [isFrame, ELISION]);
  const messageLines = link.slice(start, stack).map((line) => line.trim());
  const frames = link.slice(stack).flatMap((line) => parseFrame(line) ?? []);
  return parseTypedMessage(messageLines, THROWABLE, frames);
}

/** The end of a trace whose message starts at line `at`. It has no frames if a `boundary` line comes before any. */
export function findThrowableEnd(lines: readonly string[], at: number, boundary?: RegExp): number {
  const stack = findStack(lines, at + 1, boundary);
  return stack === undefined ? at + 1 : findStackEnd(lines, stack);
}

/** Past the frames from line `at` on, and past every cause that follows them. */
export function findStackEnd(lines: readonly string[], at: number): number {
  let end = at;
  while (end < lines.length) {
    const line = stripLevel(lines[end]);
    if (isFrame(line) || ELISION.test(line)) end++;
    else if (CAUSE.test(line) || SUPPRESSED.test(line)) end = findStack(lines, end + 1, CAUSE) ?? end + 1;
    else break;
  }
  return end;
}

function findStack(lines: readonly string[], from: number, boundary?: RegExp): number | undefined {
  const isStack = (line = ""): boolean => isFrame(stripLevel(line)) || ELISION.test(stripLevel(line));
  const at = findLine(lines, from, (line) => isStack(line) || !!boundary?.test(line), from + MAX_MESSAGE_LINES);
  return isStack(lines[at]) ? at : undefined;
}
