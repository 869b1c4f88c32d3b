import type { Finding } from "../formats/format.ts";
import { toFrame } from "../frame.ts";
import { findLine, splitAt } from "../lines.ts";
import type { Frame, Thrown } from "../recognition.ts";
import { toThrown } from "../thrown.ts";
import { WEAKNESSES } from "../weakness.ts";
import { isNoise, mayBeComplaint, type Sign } from "./error-line.ts";
import { findFrames, findPlaces } from "./places.ts";
import { isProse, readStatement, withoutPlaces } from "./statement.ts";

export const CAUSE = /^\s*Caused by: (?=\S)/i;
/** Linters name a file once, and then give only `line:column` for each problem in it. */
const BARE_POSITION = /^[\s✖]*(?<line>\d+):(?<column>\d+)\s/;
const BARE_FILE = /^\s*(?<file>[^\s:][^:]*\.\w+)(?::\d+:\d+)?$/;

const UNDERLINE = /^[\s|%]*[~^]+[\s~^]*$/;
const GUTTER = /^[\s%]*(?:\d+ ?\|)?\s*/;
const RULE = /^[-=]{5,}$/;
const LINES_BEFORE = 4;
const LAST_LINES = 2;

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
