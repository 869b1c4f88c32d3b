import type { Finding } from "../formats/format.ts";
import { toFrame } from "../frame.ts";
import type { Frame, Thrown } from "../recognition.ts";
import { toThrown } from "../thrown.ts";
import { type Certainty, findErrorLines, isChatter } from "./error-line.ts";
import { findPlaces } from "./places.ts";
import { statementOf } from "./statement.ts";

const CAUSE = /^\s*Caused by: (?=\S)/i;
/** Linters name a file once, and then give only `line:column` for each problem in it. */
const BARE_POSITION = /^\s+(?<line>\d+):(?<column>\d+)\s/;
const BARE_FILE = /^\S[^:]*\.\w+$/;

/** When a step fails without a word, its wrapper's note is all that can be told of it. */
const WRAPPERS_NOTE = /^[>$] |^g?make\S*: \*\*\* /;

const UNDERLINE = /^[\s|%]*[~^]+[\s~^]*$/;
const GUTTER = /^[\s%]*(?:\d+ ?\|)?\s*/;

const MAX_ERRORS = 20;
const LINES_BEFORE = 4;
const LINES_AFTER = 60;
const MAX_DESCRIPTION_LINES = 20;

/** The errors in the output of a tool that has no format, told by the signs that most tools share. */
export function statedErrors(allLines: readonly string[], certainty: Certainty): Finding[] {
  const lines = allLines.filter((line) => line !== "");
  const starts: number[] = [];
  for (const at of findErrorLines(lines, certainty, MAX_ERRORS)) {
    // A cause, or the rest of a sentence, belongs to the error above it.
    const carriesOn = CAUSE.test(lines[at] ?? "") || (starts.at(-1) === at - 1 && lines[at - 1]?.endsWith(":"));
    if (starts.length === 0 || !carriesOn) starts.push(at);
  }

  return starts.map((at, index) => {
    const own = lines.slice(at, Math.min(at + LINES_AFTER, starts[index + 1] ?? lines.length));
    const [error, ...causes] = splitAtCauses(own).map(parseLink);
    const reported = error ?? parseLink(own);
    if (findPlaces(own[0] ?? "").length === 0)
      reported.frames.unshift(...placeAbove(lines, at, starts[index - 1] ?? -1));
    const [site] = reported.frames;
    // The line of source, known by the underlining below it.
    if (site && UNDERLINE.test(own[2] ?? "")) site.statement = own[1]?.replace(GUTTER, "");
    // A complaint in several steps may give its place only with the next.
    if (reported.frames.length === 0 && starts[index + 1] === at + 1)
      reported.frames = framesIn(lines.slice(at + 1, at + 2));
    return { kind: "error", chain: [reported, ...causes], isPathAsTyped: true };
  });
}

/** With no line to single out, as in a bug described in prose, the whole text is the message. */
export function description(allLines: readonly string[]): Finding {
  const lines = allLines.filter((line) => line !== "");
  const said = lines.slice(0, LINES_AFTER * 4).filter((line) => !isChatter(line));
  const notes = lines.filter((line) => WRAPPERS_NOTE.test(line));
  const kept = ([said, notes].find((some) => some.length > 0) ?? lines).slice(0, MAX_DESCRIPTION_LINES);
  const message = kept.map((line) => statementOf([line])).join("\n");
  const frames = kept.flatMap((line) => findPlaces(line).map(({ frame }) => frame));
  return { kind: "error", chain: [{ type: undefined, message, frames }], isPathAsTyped: true };
}

function splitAtCauses(lines: readonly string[]): string[][] {
  const links: string[][] = [];
  for (const line of lines) {
    if (links.length === 0 || CAUSE.test(line)) links.push([]);
    links.at(-1)?.push(line.replace(CAUSE, ""));
  }
  return links;
}

function parseLink(lines: readonly string[]): Thrown {
  const [first = "", ...details] = statementOf(lines).split("\n");
  const { type, message } = toThrown(first);
  return { type, message: [message, ...details].join("\n").trim(), frames: framesIn(lines) };
}

/** Many tools give the place first, then the line of source, and the error last. */
function placeAbove(lines: readonly string[], at: number, previous: number): Frame[] {
  const position = BARE_POSITION.exec(lines[at] ?? "")?.groups;
  if (position) {
    const file = lines.slice(Math.max(0, at - LINES_AFTER), at).findLast((line) => BARE_FILE.test(line));
    return file ? [toFrame({ file, ...position })] : [];
  }
  return framesIn(lines.slice(Math.max(previous + 1, at - LINES_BEFORE), at)).slice(-1);
}

function framesIn(lines: readonly string[]): Frame[] {
  return lines.flatMap((line) => {
    const frames = findPlaces(line).map(({ frame }) => frame);
    return frames.length > 0 && isChatter(line) && !/^\s*at /.test(line) ? [] : frames;
  });
}
