import { isOwn } from "../../frame.ts";
import { findLine, indentOf } from "../../log/lines.ts";
import { isTestFile } from "../../paths/file-kinds.ts";
import { namesErrorType } from "../../thrown.ts";
import type { Format } from "../format.ts";
import { groupsIn } from "../reading.ts";
import { EXCERPT } from "./excerpt.ts";
import { isFrame } from "./frames.ts";
import { parseJestReport } from "./jest.ts";

const MAX_LINES = 120;
/** What follows a report: Vitest's rule, the next of Jest's reports, or the totals. */
const END = /^⎯{3}|^ {0,2}● |^(?:PASS|FAIL) |^Test Suites: |^-{3,}\||^Summary of all| Snapshot Summary/;
const OPENS_MESSAGE = /^\s*(?:expect\(.*\)\.|- |Expected: )/;
const DECLARATION = /^\s*(?:it|test)(?:\.\w+)?\((["'`])(?<name>.+?)\1,/;

/** The end of a report by Jest or Vitest, at the start of a text, as `tail` leaves it. It opens on the failing line. */
export const cutReport: Format = {
  language: "javascript",
  opening: /^\s*(?:> +\d+ \| |❯ (?:\S+ )?\S+:\d+:\d+$)/,
  read({ lines, at, floor }) {
    if (floor > 0 || at > MAX_LINES) return undefined;
    const end = findLine(lines, at, (line) => END.test(line), at + MAX_LINES);
    if (!END.test(lines[end] ?? "")) return undefined;
    const start = findLine(lines, 0, (line) => namesErrorType(line) || OPENS_MESSAGE.test(line), at);
    const report = lines.slice(start === at ? findLine(lines, 0, (line) => EXCERPT.test(line), at) : start, end);
    const chain = parseJestReport(report);
    const frames = chain.flatMap((thrown) => thrown.frames.filter(isOwn));
    if (!report.some(isFrame) || !frames.some(({ file }) => isTestFile(file))) return undefined;
    return { findings: [{ kind: "test", testName: findTestName(report, frames[0]?.line), chain }], end };
  },
};

/** A short test's declaration is among the lines that are shown above the failing one. */
function findTestName(report: readonly string[], failingLine: number | undefined): string | undefined {
  const rows = groupsIn(report, EXCERPT);
  const failing = rows.findIndex(({ line }) => Number(line) === failingLine);
  const code = rows.slice(0, failing + 1).map(({ statement = "" }) => statement);
  const margin = indentOf(code.at(-1) ?? "");
  const enclosing = code.findLast((line) => line !== "" && (indentOf(line) < margin || DECLARATION.test(line)));
  return DECLARATION.exec(enclosing ?? "")?.groups?.name;
}
