import { findLine, firstMatch, skipBlanks } from "../../lines.ts";
import { WEAKNESSES } from "../../weakness.ts";
import { type Chain, type Finding, type Format, toFinding } from "../format.ts";
import { CHAINED } from "./exception.ts";
import { END_OF_REPORT, parseReport, RAISED, TITLE } from "./pytest.ts";
import { FAILED, readSummary } from "./pytest-summary.ts";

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
