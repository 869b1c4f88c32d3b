import { findLine, skipLines } from "../../lines.ts";
import { type Format, toFinding, toReading } from "../format.ts";
import { parseCondition } from "./condition.ts";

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
    return {
      findings: TESTS_FAILED.test(heading) ? [] : [toFinding("error", parseCondition(lines.slice(at, end)))],
      end,
    };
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
