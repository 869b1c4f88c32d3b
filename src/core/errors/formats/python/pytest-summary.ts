import { toFrame } from "../../frame.ts";
import { skipLines, takeUntil } from "../../lines.ts";
import { WEAKNESSES } from "../../weakness.ts";
import { type Finding, type Format, toFinding } from "../format.ts";
import { withoutExplanation } from "./assertion.ts";
import { addAssertionType, toException } from "./exception.ts";

export const FAILED = /^(?:FAILED|ERROR) (?<file>\S+\.py)(?:::(?<test>[^\s[]+(?:\[.*?\])?))?(?: - (?<text>.+))?$/;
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
export function readSummary(lines: readonly string[], at: number): { findings: Finding[]; end: number } {
  const end = skipLines(lines, at, IN_SUMMARY);
  const findings = lines.slice(at, end).flatMap((line, offset): Finding[] => {
    const { file, test, text = "" } = FAILED.exec(line)?.groups ?? {};
    if (!file) return [];
    const next = at + offset + 1;
    const explanation = takeUntil(lines, next, /^\S/, end);
    const thrown = withoutExplanation(
      toException([addAssertionType(text.replace(CUT_TYPE, "")), ...explanation], [toFrame({ file })]),
    );
    const weakness = test && thrown.message === "" && !thrown.type ? WEAKNESSES.abbreviated : undefined;
    return [toFinding("test", thrown, { testName: test?.replaceAll("::", "."), weakness })];
  });
  return { findings, end };
}
