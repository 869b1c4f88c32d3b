import type { Finding } from "../formats/format.ts";
import { findLine, measureIndent, splitAt } from "../lines.ts";
import { type Frame, type Thrown, toFrame, toThrown } from "../thrown.ts";
import { WEAKNESSES } from "../weakness.ts";
import { isNoise, mayBeComplaint, PROBLEMS_HEADING, type Sign } from "./error-line.ts";
import { findFrames, findPlaces } from "./places.ts";

export const CAUSE = /^\s*Caused by: (?=\S)/i;
/** Linters name a file once, and then give only `line:column` for each problem in it. */
const BARE_POSITION = /^[\s✖]*(?<line>\d+):(?<column>\d+)\s/;
const BARE_FILE = /^\s*(?<file>[^\s:][^:]*\.\w+)(?::\d+:\d+)?$/;

const UNDERLINE = /^[\s|%]*[~^]+[\s~^]*$/;
const GUTTER = /^[\s%]*(?:\d+ ?\|)?\s*/;
const RULE = /^[-=]{5,}$/;
const LINES_BEFORE = 4;
const LAST_LINES = 2;

const MAX_DETAILS = 3;
const DETAIL_DISTANCE = 6;

/** Quoted source and its underlining, frames, and lists of guesses: they vary, and the message does not. */
const NOT_PROSE =
  /^\s*(?:[%>]?\s*\d*\s*[|│]|[\s^~.|-]*$|#?\d+:? |at |in |from |[(<]|Call history|Backtrace|[Ss]tack ?trace|\S+\.log$)/;
const CONTINUES_BELOW = /[:,]$/;
const SEVERITY_LABEL = /^(?:error|fatal|fatal error|exception)\b:?/i;
/** The process and thread of a server's log, as in `1234#1234:`. */
const PROCESS_ID = /\b\d+#\d+: /;

/** A line with a sign of failure, and the lines around it that are not blank. */
export interface Surroundings {
  /** The line itself, and what follows it up to the next such line. */
  own: readonly string[];
  /** Back to the previous such line. */
  before: readonly string[];
  /** Further back, past other such lines. */
  earlier: readonly string[];
  /** The next such line, if it comes at once. */
  next: string | undefined;
  /** Its lines reach to the end of the output. */
  isLast: boolean;
}

/** An error in the output of a tool that has no format. */
export function readStatedError({ own, before, earlier, next, isLast }: Surroundings, sign: Sign): Finding {
  const links = splitAt(own, CAUSE).filter((link) => link.length > 0);
  const [reported = parseLink(own), ...causes] = links.map(parseLink);
  const [line = ""] = own;
  if (findPlaces(line).length === 0) reported.frames.unshift(...findPlaceAbove(line, before, earlier));
  const [site] = reported.frames;
  // A line with underlining below it is the line of source.
  if (site && UNDERLINE.test(own[2] ?? "")) site.statement = own[1]?.replace(GUTTER, "");
  // An error printed as several messages may have its location only in the next one.
  if (reported.frames.length === 0 && next) reported.frames = collectFrames([next]);
  if (sign === "summary") {
    // The place is that of the rule or the script that ran the command.
    reported.frames = findFrames(line);
    return { kind: "symptom", chain: [reported], isPathAsTyped: true, weakness: WEAKNESSES.summary };
  }
  const isDoubtful = !site && (sign === "complaint" || sign === "mention");
  if (isLast && isDoubtful) reported.message = appendLastLines(reported.message, own);
  return { kind: "error", chain: [reported, ...causes], isPathAsTyped: true };
}

/** A line with a weak sign may be printed by every run, so the last lines are added to distinguish failures. */
function appendLastLines(message: string, own: readonly string[]): string {
  const messageLines = own.slice(1).filter((line) => /^\S/.test(line) && isProse(line) && mayBeComplaint(line));
  const last = messageLines.slice(-LAST_LINES).map(withoutPlaces);
  return [message, ...last.filter((line) => !message.includes(line))].join("\n");
}

function parseLink(lines: readonly string[]): Thrown {
  const [first = "", ...details] = readStatement(lines).split("\n");
  const { type, message } = toThrown(first);
  const frames = collectFrames(lines.slice(0, findLine(lines, 1, RULE)));
  return { type, message: [message, ...details].join("\n").trim(), frames };
}

/** Many tools give the place first, then the line of source, and the error last. */
function findPlaceAbove(line: string, before: readonly string[], earlier: readonly string[]): Frame[] {
  const position = BARE_POSITION.exec(line)?.groups;
  if (!position) return collectFrames(before.slice(-LINES_BEFORE)).slice(-1);
  const file = earlier.map((each) => BARE_FILE.exec(each)?.groups?.file).findLast(Boolean);
  return file ? [toFrame({ file, ...position })] : [];
}

export function collectFrames(lines: readonly string[]): Frame[] {
  return lines.flatMap((line) => {
    const frames = findFrames(line);
    return frames.length > 0 && isNoise(line) && !/^\s*at /.test(line) ? [] : frames;
  });
}

/** An error's message, from its line and any that continue it. Locations are removed, as they are signed apart. */
function readStatement([first = "", ...following]: readonly string[]): string {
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
  if (messageLines.length > 1 && messageLines[0]?.replace(SEVERITY_LABEL, "") === "") messageLines.shift();
  return messageLines.join("\n").trim() || first;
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
