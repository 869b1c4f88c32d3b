import { toFrame } from "../../frame.ts";
import { findLine } from "../../log/lines.ts";
import type { Finding, Format } from "../format.ts";
import { withoutExplanation } from "./assertion.ts";
import { toException, typed } from "./exception.ts";

export const FAILED = /^(?:FAILED|ERROR) (?<file>\S+\.py)(?:::(?<test>[^\s[]+(?:\[.*?\])?))?(?: - (?<said>.+))?$/;
const SUMMARY_HEADING = /^=+ short test summary info =+$/;
/** A long name leaves room for only part of the exception's. */
const CUT_TYPE = /^[\w.]*:? ?\.\.\.$/;
const IN_SUMMARY = /^(?:FAILED|ERROR|PASSED|SKIPPED|XFAIL|XPASS) |^ |^$/;

/** The closing list of failures. It cuts messages short, so it counts only where nothing fuller came before. */
export const pytestSummary: Format = {
  language: "python",
  opening: FAILED,
  read({ lines, at, floor }) {
    const { findings, end } = readSummary(lines, at);
    const isRepeated = floor > 0 && (floor === at || hasHeading(lines, at));
    return { findings: isRepeated ? [] : findings, end };
  },
};

/** With `-rA`, the tests that passed are listed first. */
function hasHeading(lines: readonly string[], at: number): boolean {
  return SUMMARY_HEADING.test(lines[at - 1] ?? "") || /^(?:PASSED|SKIPPED|XFAIL|XPASS) /.test(lines[at - 1] ?? "");
}

/** Each failure of the list that goes on from line `at`. On CI and with `-vv`, its explanation follows it. */
export function readSummary(lines: readonly string[], at: number): { findings: Finding[]; end: number } {
  const end = findLine(lines, at, (line) => !IN_SUMMARY.test(line));
  const findings = lines.slice(at, end).flatMap((line, offset): Finding[] => {
    const { file, test, said = "" } = FAILED.exec(line)?.groups ?? {};
    if (!file) return [];
    const next = at + offset + 1;
    const explanation = lines.slice(
      next,
      findLine(lines, next, (each) => /^\S/.test(each), end),
    );
    const thrown = withoutExplanation(
      toException([typed(said.replace(CUT_TYPE, "")), ...explanation], [toFrame({ file })]),
    );
    return [{ kind: "test", testName: test?.replaceAll("::", "."), chain: [thrown] }];
  });
  return { findings, end };
}
