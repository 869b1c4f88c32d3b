import { dedent, findLine, firstMatch, skipBlanks, skipLines, splitBetween, takeUntil } from "../../lines.ts";
import { type Frame, isCode, type Thrown, toFrame } from "../../thrown.ts";
import { WEAKNESSES } from "../../weakness.ts";
import { type Chain, type Finding, type Format, toFinding, toReading } from "../format.ts";
import { withoutExplanation } from "./assertion.ts";
import { addAssertionType, CHAINED, FRAME, parseFrames, readTraceback, toException } from "./traceback.ts";

const TITLE = /^_+ (?:ERROR at \w+ of |(?<collecting>ERROR collecting ))?(?<title>[^\s_].*|_\w.*) _+$/;
const END_OF_REPORT = /^={3,} .* =+$|^-{3,} Captured |^!{3,} /;
/** The short style puts the place above its line of code; the long style puts it under the function's source. */
const PLACE = /^(?<file>[^\s>].*?):(?<line>\d+):(?: in (?<name>\S+)| [\w.]+)?$/;
const FIXTURE_USER = /^file (?<file>.+), line (?<line>\d+)$/;
const DEFINITION = /^>?\s+(?:async )?def (?<name>\w+)/;
const TEST_NAME = /^(?:\w+\.)*test_/;
const RAISED = /^E(?: {3}|$)/;

export const pytest: Format = {
  opening: TITLE,
  read({ lines, at, groups: { title, collecting } }) {
    const end = findLine(lines, at + 1, [TITLE, END_OF_REPORT]);
    const report = lines.slice(at + 1, end);
    const testName = collecting ? undefined : title;
    const chain = parseReport(report);
    if (chain) return toReading("test", chain, end, { testName });
    // A strict `xfail` that passed, and `pytest.fail` with `pytrace=False`, give a message and no traceback.
    const message = report.join("\n").trim();
    if (end < lines.length && message && TEST_NAME.test(testName ?? "") && !report.some((line) => PLACE.test(line)))
      return toReading("test", { message }, end, { testName });
    // `head` has cut the report off above its message.
    if (end < lines.length || !report.some((line) => DEFINITION.test(line))) return undefined;
    return toReading("test", parseLink(report), end, { testName, weakness: WEAKNESSES.abbreviated });
  },
};

/** A `conftest.py` that does not import stops the run before there is any test to report on. */
export const pytestConftest: Format = {
  opening: /^ImportError while loading conftest /,
  read({ lines, at }) {
    const raised = findLine(lines, at + 1, [RAISED, /^$|^ImportError/]);
    const end = skipLines(lines, raised, RAISED);
    const chain = parseReport(lines.slice(at + 1, end));
    return chain && toReading("test", chain, end);
  },
};

function parseReport(lines: readonly string[]): Chain | undefined {
  if (!lines.some((line) => RAISED.test(line))) {
    const native = lines.findIndex((line) => FRAME.test(line));
    if (native < 0) return undefined;
    const [error, ...causes] = readTraceback(lines, native).chain;
    return [withoutExplanation(error), ...causes.map(withoutExplanation)];
  }
  const links = splitBetween(lines, CHAINED);
  // An exception that `assertRaises` caught has lost its traceback, and is only named.
  const [error = [], ...causes] = links.filter((link) => link.some((line) => RAISED.test(line))).reverse();
  return [parseLink(error), ...causes.map(parseLink)];
}

function parseLink(lines: readonly string[]): Thrown {
  const raised = dedent(lines.filter((line) => RAISED.test(line)).map((line) => line.slice(1)));
  // A syntax error quotes its place first, as Python does.
  const start = findLine(raised, 0, /^\S/);
  const frames = [...parseEntries(lines), ...parseFrames(raised.slice(0, start))];
  const [first = "", ...rest] = raised.slice(start);
  return withoutExplanation(toException([addAssertionType(first), ...rest], frames));
}

function parseEntries(lines: readonly string[]): Frame[] {
  const frames: Frame[] = [];
  let name: string | undefined;
  let statement: string | undefined;
  let previous: string | undefined;
  for (const [at, line] of lines.entries()) {
    name ??= DEFINITION.exec(line)?.groups?.name;
    if (line.startsWith(">")) statement ??= line.slice(1);
    if (statement === undefined && line.startsWith("    ") && isCode(line)) previous = line.trim();
    const place = RAISED.test(line) ? undefined : (PLACE.exec(line) ?? FIXTURE_USER.exec(line))?.groups;
    if (!place) continue;
    frames.push(
      place.name
        ? toFrame({ ...place, statement: lines[at + 1] })
        : { ...toFrame({ ...place, name, statement }), previous: name && previous },
    );
    name = statement = previous = undefined;
  }
  return frames;
}

const FAILED = /^(?:FAILED|ERROR) (?<file>\S+\.py)(?:::(?<test>[^\s[]+(?:\[.*?\])?))?(?: - (?<text>.+))?$/;
const SUMMARY_HEADING = /^=+ short test summary info =+$/;
const REPORTS_HEADING = /^=+ (?:FAILURES|ERRORS) =+$/;
const IN_A_REPORT = /^E {3}|^\S+:\d+: |^[\w.]+(?:Error|Exception)\b|^ +File "/;
const PROGRESS = /^(?:\S+\.py )?[.FEsxX]+ +\[ *\d+%\]$/;
const MAX_LINES_TO_PROGRESS = 100;
/** A long name leaves room for only part of the exception's. */
const CUT_TYPE = /^[\w.]*:? ?\.\.\.$/;
const IN_SUMMARY = /^(?:FAILED|ERROR|PASSED|SKIPPED|XFAIL|XPASS) |^ |^$/;

/** The closing list of failures. It cuts messages short, so it counts only where nothing fuller came before. */
export const pytestSummary: Format = {
  opening: FAILED,
  read({ lines, at, floor }) {
    const { findings, end } = readSummary(lines, at);
    const isRepeated = floor > 0 && (floor === at || hasHeading(lines, at)) && mayFollowReports(lines, at);
    return { findings: isRepeated ? [] : findings, end };
  },
};

/** With `--tb=no`, or after `tail`, there may be only warnings above this list. */
function mayFollowReports(lines: readonly string[], at: number): boolean {
  const above = lines.slice(Math.max(0, at - MAX_LINES_TO_PROGRESS), at);
  const progress = above.findLastIndex((line) => PROGRESS.test(line));
  if (progress >= 0) return above.slice(progress).some((line) => REPORTS_HEADING.test(line));
  return at > MAX_LINES_TO_PROGRESS || above.some((line) => IN_A_REPORT.test(line));
}

/** With `-rA`, the tests that passed are listed first. */
function hasHeading(lines: readonly string[], at: number): boolean {
  return SUMMARY_HEADING.test(lines[at - 1] ?? "") || /^(?:PASSED|SKIPPED|XFAIL|XPASS) /.test(lines[at - 1] ?? "");
}

/** Each failure of the list that goes on from line `at`. On CI and with `-vv`, its explanation follows it. */
function readSummary(lines: readonly string[], at: number): { findings: Finding[]; end: number } {
  const end = skipLines(lines, at, IN_SUMMARY);
  const findings = lines.slice(at, end).flatMap((line, offset): Finding[] => {
    const { file, test, text = "" } = FAILED.exec(line)?.groups ?? {};
    if (!file) return [];
    const next = at + offset + 1;
    const explanation = takeUntil(lines, next, /^\S/, end);
    const messageLines = [addAssertionType(text.replace(CUT_TYPE, "")), ...explanation];
    const thrown = withoutExplanation(toException(messageLines, [toFrame({ file })]));
    const weakness = test && thrown.message === "" && !thrown.type ? WEAKNESSES.abbreviated : undefined;
    return [toFinding("test", thrown, { testName: test?.replaceAll("::", "."), weakness })];
  });
  return { findings, end };
}

/** A report's last line. With `--tb=line` it has the message too. */
const LAST_LINE =
  /^(?<place>\S.*\.py:\d+:) (?<text>assert .*|(?:[\w.]+(?:Error|Exception)|Failed|StopIteration)(?:: .*)?)$/;
const TEST_DEFINITION = /^>?\s+(?:async )?def (?<name>test\w*)/;
const MAX_LINES_ABOVE = 200;
/** Captured output and warnings stand between the reports and the summary. */
const MAX_LINES_TO_SUMMARY = 300;

/** Reports with no title: those of `--tb=line`, and the one whose top `tail` cut off. The summary has their names. */
export const pytestUntitled: Format = {
  keyword: /^E |\.py:\d/,
  opening: new RegExp(`^E {3}|${LAST_LINE.source}`),
  read({ lines, at, floor }) {
    const isEnd = (line: string): boolean => FAILED.test(line) || TITLE.test(line);
    const start = floor === 0 && at <= MAX_LINES_ABOVE ? 0 : at;
    const end = findLine(lines, at, [isEnd, END_OF_REPORT], at + MAX_LINES_TO_SUMMARY);
    const reports = splitReports(lines.slice(start, end));
    const list = findLine(lines, end, isEnd, end + MAX_LINES_TO_SUMMARY);
    const summary = FAILED.test(lines[list] ?? "") ? readSummary(lines, list) : undefined;
    const listed = summary?.findings.slice(-reports.length) ?? [];
    const findings = reports.flatMap((report, index) =>
      parseFailedTest(report, listed.length === reports.length ? listed[index] : undefined),
    );
    return findings.length > 0 ? { findings, end: summary?.end ?? end } : undefined;
  },
};

function splitReports(lines: readonly string[]): string[][] {
  const reports: string[][] = [[]];
  for (const [at, line] of lines.entries()) {
    reports.at(-1)?.push(line);
    if (LAST_LINE.test(line) && !CHAINED.test(lines[skipBlanks(lines, at + 1)] ?? "")) reports.push([]);
  }
  return reports.filter((report) => report.some((line) => LAST_LINE.test(line) || RAISED.test(line)));
}

function parseFailedTest(report: readonly string[], listed: Finding | undefined): Finding[] {
  const chain = parseReport(toLongStyle(report));
  if (!chain || !(listed || hasPlace(chain))) return [];
  const [error] = chain;
  if (error.message === "" && listed) error.message = listed.chain[0].message;
  const defined = firstMatch(report, TEST_DEFINITION)?.name;
  // Only the first line of a message has its type.
  const weakness = error.type === undefined && RAISED.test(report[0] ?? "") ? WEAKNESSES.abbreviated : undefined;
  return [toFinding("test", chain, { testName: listed?.testName ?? defined, weakness })];
}

/** The message on lines marked `E`, and the place under it. */
function toLongStyle(report: readonly string[]): string[] {
  const hasMessage = report.some((line) => RAISED.test(line));
  const showsCode = report.some((line) => line.startsWith(">"));
  let isInMessage = false;
  return report.flatMap((line) => {
    const { place, text } = LAST_LINE.exec(line)?.groups ?? {};
    // With `--tb=line`, only a message's first line is marked.
    const isUnmarked = isInMessage && line.startsWith("    ");
    isInMessage = RAISED.test(line) || (isInMessage && (line === "" || isUnmarked));
    if (place) return hasMessage ? place : [`E   ${text}`, place];
    return isUnmarked && !showsCode ? `E${line.slice(1)}` : line;
  });
}

function hasPlace(chain: Chain): boolean {
  return chain.some(({ frames }) => frames.length > 0);
}
