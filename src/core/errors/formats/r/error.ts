import { findLine, firstMatch, matchLines, skipLines, splitAt } from "../../lines.ts";
import { type Frame, type Thrown, toFrame } from "../../thrown.ts";
import { type Chain, type Format, toReading } from "../format.ts";

const CAUSED_BY = /^Caused by (?=error|warning)/;
/** Base R leaves a space before the colon; rlang and testthat quote the call instead. */
const HEADING =
  /^(?:[Ee]rror|warning|In)(?: (?:in )?(?:`(?<quoted>.+?)`(?: at \S+)?|(?<call>.+?) ))?:(?: (?<text>.*)|$)/;
const AFTER_MESSAGE =
  /^(?:Calls: |In addition: |Backtrace:|Traceback:|Execution halted|Run `rlang::|No traceback|\d+: )/;
const SOURCE_REFERENCE = /(?:\bat |\(from )(?<file>\S+\.[Rr](?:md)?)[#:](?<line>\d+)/;
const PARSE_PLACE = /^(?<file>\S+\.[Rr]):(?<line>\d+):(?<column>\d+): /;
/** Calls that only say how the code was started. */
const LAUNCHER = /^(?:eval|source|parse|withVisible|doTryCatch|try)\(/;
const CALLS = /^Calls: (?!source|eval|sys\.source)(?<calls>.+)/;
const OPEN_FAILED = /cannot open (?:the connection|file)/;
const FILE_WARNING = /cannot open (?:compressed )?(?:file|URL) .*/;

const OPENING = /^Error(?: in \S| ?:)/;
/** Many tools say `Error:`. Only R puts a space between a call and the colon, or goes on in these ways. */
const R_HEADING = /^Error (?:in .+ )?:(?: |$)|^Error in `.+`(?: at \S+)?:$/;
const R_SEQUEL = /^(?:Execution halted$|Calls: |In addition: Warning|Run `rlang::last_)/;
const CONTINUATION =
  /^(?:\s|[!✖ℹ•*xi] |"|Caused by |Backtrace:|Traceback:|Calls: |In addition: |In .+ :|Run `rlang|\d+: |-{3}$)/;
const TESTS_FAILED = /^Error: Test failures$/;
const MAX_MESSAGE_LINES = 12;
const MAX_LINES = 120;

export const rError: Format = {
  opening: OPENING,
  read({ lines, at }) {
    const heading = lines[at] ?? "";
    // A message may go on at the margin, which shows only if one of R's closing lines follows.
    const sequel = findLine(lines, at + 1, [R_SEQUEL, OPENING], at + MAX_MESSAGE_LINES);
    const start = R_SEQUEL.test(lines[sequel] ?? "") ? sequel : at + 1;
    const last = skipLines(lines, start, CONTINUATION, at + MAX_LINES);
    const isR = R_HEADING.test(heading) || lines.slice(at + 1, last + 1).some((line) => R_SEQUEL.test(line));
    if (!isR) return undefined;
    const end = lines[last] === "Execution halted" ? last + 1 : last;
    if (TESTS_FAILED.test(heading)) return { findings: [], end };
    return toReading("error", parseCondition(lines.slice(at, end)), end);
  },
};

export const rWarning: Format = {
  opening: /^Warning messages?:$/,
  read({ lines, at }) {
    const end = skipLines(lines, at + 2, /^\s/);
    const report = lines.slice(at + 1, end).map((line) => line.replace(/^1: /, ""));
    return toReading("warning", parseCondition(report), end);
  },
};

/** From `Error in call : message` and whatever base R or rlang prints under it. */
export function parseCondition(lines: readonly string[]): Chain {
  const last = findLine(lines, 1, AFTER_MESSAGE);
  const [first, ...causes] = splitAt(lines.slice(0, last), CAUSED_BY);
  const chain: Chain = [parseLink(first), ...causes.map(parseLink)];
  const [error] = chain;
  error.frames.push(...parseBacktrace(lines.slice(last)));

  // A script's functions have no places, and are named only here.
  const calls = firstMatch(lines.slice(last), CALLS)?.calls;
  if (calls && !OPEN_FAILED.test(error.message)) error.message += `\nin ${calls.split(" -> ").slice(-2).join(" -> ")}`;

  // Which file could not be opened, and why, is said only in a warning.
  const reason = OPEN_FAILED.test(error.message) && FILE_WARNING.exec(lines.slice(last).join("\n"))?.[0];
  return reason ? [...chain, { type: undefined, message: reason, frames: [] }] : chain;
}

export function parseBacktrace(lines: readonly string[]): Frame[] {
  const frames = parseFrames(lines);
  // `traceback()` lists the innermost call first, and rlang lists it last.
  return lines.includes("Backtrace:") ? frames.reverse() : frames;
}

function parseLink([first = "", ...rest]: readonly string[]): Thrown {
  const { quoted, call = quoted ?? "", text = "" } = HEADING.exec(first)?.groups ?? { text: first };
  const body = [text, ...rest].map((line) => line.trim().replace(/^! /, "")).filter(Boolean);
  const place = PARSE_PLACE.exec(body[0] ?? "")?.groups;
  if (place) return { type: undefined, message: (body[0] ?? "").replace(PARSE_PLACE, ""), frames: [toFrame(place)] };
  const caller = call === "" || LAUNCHER.test(call) ? "" : `${call.replace(/ \(from \S+\)$/, "")}: `;
  return { type: undefined, message: caller + body.join("\n"), frames: parseFrames([first]) };
}

function parseFrames(lines: readonly string[]): Frame[] {
  return matchLines(lines, SOURCE_REFERENCE).map((place) => toFrame(place));
}
