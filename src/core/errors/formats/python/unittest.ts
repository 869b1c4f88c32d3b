import { findLine, skipBlanks } from "../../lines.ts";
import { isOwn } from "../../thrown.ts";
import { type Chain, type Format, toReading } from "../format.ts";
import { FRAME, readTraceback } from "./traceback.ts";

/** A docstring, a rule and a heading, and for a module that did not import, one line more. */
const MAX_PREAMBLE = 7;
const MAX_DIFF_LINES = 80;
const MAX_CUT_LINES = 200;
const RULE = /^(?:={70}|-{70})$/;
const CAPTURED = /^Std(?:out|err):$/;
const TOTALS = /^Ran \d+ tests? in /;

export const unittest: Format = {
  opening: /^(?:FAIL|ERROR): (?<method>\S+) \((?<owner>[\w.]+)\)(?<subtest> [[(].*)?/,
  read({ lines, at, groups: { method = "", owner = "", subtest = "" } }) {
    const first = findLine(lines, at, FRAME, at + MAX_PREAMBLE);
    if (!FRAME.test(lines[first] ?? "")) return undefined;
    const { chain, end } = readFailure(lines, first);
    // Python 3.11 began to repeat the method, and the module's name depends on where discovery started.
    const testCase = owner.split(".").findLast((name) => name !== method);
    return toReading("test", chain, end, { testName: `${testCase}.${method}${subtest}` });
  },
};

/** The last report of a run, whose title `tail` cut off. The test is the outermost call. */
export const unittestUntitled: Format = {
  opening: FRAME,
  read({ lines, at, floor }) {
    if (floor > 0 || lines.length > MAX_CUT_LINES || !lines.some((line) => TOTALS.test(line))) return undefined;
    const { chain, end } = readFailure(lines, at);
    const method = chain[0].frames.findLast(isOwn)?.function;
    const isLast =
      TOTALS.test(lines[skipBlanks(lines, end) + 1] ?? "") && lines.some((line) => line.startsWith("FAILED ("));
    return isLast && method?.startsWith("test") ? toReading("test", chain, end, { testName: method }) : undefined;
  },
};

/** An assertion's message goes on, through blank lines and its diff, up to the next rule. */
function readFailure(lines: readonly string[], at: number): { chain: Chain; end: number } {
  const { chain, end } = readTraceback(lines, at);
  const isEnd = (line: string): boolean => RULE.test(line) || CAPTURED.test(line);
  const rule = findLine(lines, end, isEnd, end + MAX_DIFF_LINES);
  if (chain[0].type !== "AssertionError" || !isEnd(lines[rule] ?? "")) return { chain, end };
  chain[0].message = [chain[0].message, ...lines.slice(end, rule)].join("\n").trim();
  return { chain, end: rule };
}
