import { indentOf } from "../log/lines.ts";
import { isChatter, PROBLEMS_HEADING } from "./error-line.ts";
import { findPlaces } from "./places.ts";

const MAX_DETAILS = 3;
const DETAIL_DISTANCE = 6;

/** Quoted source and its underlining, frames, and lists of guesses: they vary, and the message does not. */
const NOT_PROSE =
  /^\s*(?:[%>]?\s*\d*\s*[|│]|[\s^~.|-]*$|#?\d+:? |at |in |from |[(<]|Call history|Backtrace|[Ss]tack ?trace|\S+\.log$)/;
const LEADS_ON = /[:,]$/;
const SEVERITY_LABEL = /^(?:error|fatal|fatal error|exception)\b:?/i;
/** The process and thread of a server's log, as in `1234#1234:`. */
const PROCESS_ID = /\b\d+#\d+: /;

/** What an error says, from its line and those that carry on from it. Places are left out, being parts of their own. */
export function statementOf([first = "", ...following]: readonly string[]): string {
  const said = [PROBLEMS_HEADING.test(first) ? "" : withoutPlaces(first)];
  const near = following.slice(0, DETAIL_DISTANCE);
  for (const [index, line] of near.entries()) {
    const isAskedFor =
      LEADS_ON.test(near[index - 1] ?? first) || !/\p{L}{2}/u.test(said.join("").replace(SEVERITY_LABEL, ""));
    if (said.length > MAX_DETAILS || (!isAskedFor && indentOf(line) <= indentOf(first))) break;
    if (isChatter(line) || NOT_PROSE.test(line)) continue;
    if (isAskedFor || findPlaces(line).length === 0) said.push(withoutPlaces(line));
  }
  // A label on a line of its own says nothing.
  const lines = said.length > 1 && said[0]?.replace(SEVERITY_LABEL, "") === "" ? said.slice(1) : said;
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
