import { measureIndent } from "../lines.ts";
import { isNoise, PROBLEMS_HEADING } from "./error-line.ts";
import { findPlaces } from "./places.ts";

const MAX_DETAILS = 3;
const DETAIL_DISTANCE = 6;

/** Quoted source and its underlining, frames, and lists of guesses: they vary, and the message does not. */
const NOT_PROSE =
  /^\s*(?:[%>]?\s*\d*\s*[|│]|[\s^~.|-]*$|#?\d+:? |at |in |from |[(<]|Call history|Backtrace|[Ss]tack ?trace|\S+\.log$)/;
const CONTINUES_BELOW = /[:,]$/;
const SEVERITY_LABEL = /^(?:error|fatal|fatal error|exception)\b:?/i;
/** The process and thread of a server's log, as in `1234#1234:`. */
const PROCESS_ID = /\b\d+#\d+: /;

/** An error's message, from its line and any that continue it. Locations are removed, as they are signed apart. */
export function readStatement([first = "", ...following]: readonly string[]): string {
  const messageLines = [PROBLEMS_HEADING.test(first) ? "" : withoutPlaces(first)];
  const near = following.slice(0, DETAIL_DISTANCE);
  for (const [index, line] of near.entries()) {
    const isContinuation =
      CONTINUES_BELOW.test(near[index - 1] ?? first) ||
      !/\p{L}{2}/u.test(messageLines.join("").replace(SEVERITY_LABEL, ""));
    if (messageLines.length > MAX_DETAILS || (!isContinuation && measureIndent(line) <= measureIndent(first))) break;
    if (isNoise(line) || NOT_PROSE.test(line)) continue;
    if (isContinuation || findPlaces(line).length === 0) messageLines.push(withoutPlaces(line));
  }
  // A label on a line of its own says nothing.
  const lines =
    messageLines.length > 1 && messageLines[0]?.replace(SEVERITY_LABEL, "") === ""
      ? messageLines.slice(1)
      : messageLines;
  return lines.join("\n").trim() || first;
}

export function isProse(line: string): boolean {
  return !NOT_PROSE.test(line);
}

export function withoutPlaces(line: string): string {
  const rest = findPlaces(line).reduceRight(
    (text, { start, end }) => `${text.slice(0, start)}${text.slice(end).replace(/^[):\]]{0,2} ?/, "")}`,
    line,
  );
  return rest
    .replace(PROCESS_ID, "")
    .replace(/^\s*(?:(?:[✖✗] +)?(?:\d+:\d+|#\d+:) +|- |\d+\. \[L\d+\] +)?/, "")
    .trimEnd();
}
