import { findLine, matchLines, measureIndent, skipLines } from "../../lines.ts";
import { isTestFile } from "../../paths/file-kinds.ts";
import { isOwn, namesErrorType } from "../../thrown.ts";
import { WEAKNESSES } from "../../weakness.ts";
import { type Format, toReading } from "../format.ts";
import { EXCERPT, isFrame } from "./frames.ts";
import { parseJestReport } from "./jest.ts";
import { parseTestError } from "./v8-stack.ts";

const MAX_LINES = 120;
/** What follows a report: Vitest's rule, the next of Jest's reports, or the totals. */
const END = /^⎯{3}|^ {0,2}● |^(?:PASS|FAIL) |^Test Suites: |^-{3,}\||^Summary of all| Snapshot Summary/;
/** Mocha ends on a stack, which shows that it called the test. */
const CALLED_BY_MOCHA = /^ *at (?:async )?Context\./;
/** With these in the text, a stack was only logged by a test. */
const TESTS_RUN = /^\s*(?:[✓✔√]|\d+ passing|console\.\w+$|std(?:out|err) \| )/;
const OPENS_MESSAGE = /^\s*(?:expect\(.*\)\.|- Expected\b|Expected(?: \w+)?: )/;
const OPENS_DIFF = /^\s*- /;
const DECLARATION = /^\s*(?:it|test)(?:\.\w+)?\((["'`])(?<name>.+?)\1,/;

/** The end of a report by Jest, Vitest or Mocha, as `tail` leaves it at the start of a text. It opens on the place. */
export const cutReport: Format = {
  opening: /^\s*(?:> +\d+ \| |❯ (?:\S+ )?\S+:\d+:\d+$)|^(?: {6,}at | *at (?:async )?Context\.).*:\d+:\d+\)?$/,
  read({ lines, at, floor }) {
    if (floor > 0 || at > MAX_LINES) return undefined;
    const stackEnd = skipLines(lines, at, isFrame, at + MAX_LINES);
    const isMocha = lines.length <= MAX_LINES && lines.slice(at, stackEnd).some((line) => CALLED_BY_MOCHA.test(line));
    const end = isMocha ? stackEnd : findLine(lines, at, END, at + MAX_LINES);
    const around = isMocha ? lines : lines.slice(0, end);
    if (around.some((line) => TESTS_RUN.test(line)) || !(isMocha || END.test(lines[end] ?? ""))) return undefined;

    const start = findMessage(lines.slice(0, at), isMocha);
    const report = lines.slice(start ?? findLine(lines, 0, EXCERPT, at), end);
    const chain = isMocha ? parseTestError(report) : parseJestReport(report);
    const frames = chain.flatMap((thrown) => thrown.frames.filter(isOwn));
    if (!report.some(isFrame) || !frames.some(({ file }) => isTestFile(file))) return undefined;
    const weakness = start === undefined ? WEAKNESSES.abbreviated : undefined;
    return toReading("test", chain, end, { testName: findTestName(report, frames[0]?.line), weakness });
  },
};

/** Where the message starts, or its diff if that is whole. Two bugs can share the end of a diff. */
function findMessage(above: readonly string[], isMocha: boolean): number | undefined {
  const opens = (line: string, at: number): boolean =>
    namesErrorType(line) || (!isMocha && (OPENS_MESSAGE.test(line) || (OPENS_DIFF.test(line) && above[at - 1] === "")));
  const start = above.findIndex(opens);
  return start < 0 ? undefined : start;
}

/** A short test's declaration is among the lines that are shown above the failing one. */
function findTestName(report: readonly string[], failingLine: number | undefined): string | undefined {
  const rows = matchLines(report, EXCERPT);
  const failing = rows.findIndex(({ line }) => Number(line) === failingLine);
  const code = rows.slice(0, failing + 1).map(({ statement = "" }) => statement);
  const margin = measureIndent(code.at(-1) ?? "");
  const enclosing = code.findLast((line) => line !== "" && (measureIndent(line) < margin || DECLARATION.test(line)));
  return DECLARATION.exec(enclosing ?? "")?.groups?.name;
}
