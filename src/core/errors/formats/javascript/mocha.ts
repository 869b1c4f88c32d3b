import { findBlockEnd, findLine, skipBlanks, skipLines } from "../../lines.ts";
import { type Finding, type Format, toFinding, toReading } from "../format.ts";
import { isFrame } from "./frames.ts";
import { findErrorEnd, parseTestError } from "./v8-stack.ts";

const NUMBERED = /^ {0,2}\d+\)(?: |$)/;
const HEADING = /^ {0,2}\d+ failing$/;
const MAX_NESTING = 12;
const MAX_CUT_LINES = 200;

/** The list under "2 failing". Each title runs down the suites, one to a line, and ends with a colon. */
export const mocha: Format = {
  opening: new RegExp(String.raw`${HEADING.source}|^(?<entry>(?: {2})?\d+\) )`),
  read({ lines, at, groups: { entry } }) {
    if (entry && !isCutList(lines, at)) return undefined;
    const findings: Finding[] = [];
    let next = entry ? at : skipBlanks(lines, at + 1);
    while (NUMBERED.test(lines[next] ?? "")) {
      const start = findLine(lines, next, (line) => line.endsWith(":"), next + MAX_NESTING) + 1;
      const end = findEnd(lines, skipBlanks(lines, start));
      const titles = lines.slice(next, start).map((line) => line.replace(NUMBERED, "").trim());
      const testName = titles.filter(Boolean).join(" > ").replace(/:$/, "");
      findings.push(toFinding("test", parseTestError(lines.slice(start, end)), { testName }));
      next = skipBlanks(lines, skipSecondStack(lines, end));
    }
    return { findings, end: next };
  },
};

/** An error may have more under its stack, as supertest's has a rule and then the stack of its own check. */
function skipSecondStack(lines: readonly string[], end: number): number {
  const hasMore = lines[end] && !NUMBERED.test(lines[end]) && isFrame(lines[end + 1]);
  return hasMore ? skipLines(lines, end + 1, isFrame) : end;
}

/** Whether an entry is one of that list, in a text whose heading `tail` cut off. */
function isCutList(lines: readonly string[], at: number): boolean {
  if (lines.length > MAX_CUT_LINES || lines.some((line) => HEADING.test(line))) return false;
  const last = findLine(lines, at, (line) => line === "" || line.endsWith(":"), at + MAX_NESTING);
  return Boolean(lines[last]?.endsWith(":")) && lines.slice(last).some(isFrame);
}

/** The message of `node:assert` has lines with no indent, so where `head` cut the stack off, it runs to the end. */
function findEnd(lines: readonly string[], start: number): number {
  const isCut = lines.length <= MAX_CUT_LINES && lines[start]?.includes("[ERR_ASSERTION]");
  return isCut && !lines.slice(start).some(isFrame) ? lines.length : findErrorEnd(lines, start, NUMBERED);
}

/** `--reporter tap`, which indents the error under its test, with no YAML. */
export const mochaTap: Format = {
  opening: /^not ok \d+ (?:- )?(?<testName>.+)/,
  read({ lines, at, groups: { testName } }) {
    const end = findBlockEnd(lines, at);
    const report = lines.slice(at + 1, end);
    return report.some(isFrame) ? toReading("test", parseTestError(report), end, { testName }) : undefined;
  },
};
