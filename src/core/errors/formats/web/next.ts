import { findLine, skipBlanks } from "../../lines.ts";
import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { findCompileError } from "../javascript/compile-error.ts";
import { EXCERPT, findStatement } from "../javascript/frames.ts";

const FILE = /^(?: ?⨯ |Error: )?(?<file>\.\/[^\s:]+\.\w+)(?::(?<line>\d+):(?<column>\d+))?$/;
const COMPLAINT =
  /^(?:Type error: |Module not found: |Syntax error: |Error:(?: |$)|Export \S+ doesn't exist|Attempted import error: )/;
/** Turbopack heads a report with its category, and gives the reason under the code. */
const CATEGORY = /^(?:Parsing \w+ source code failed|Ecmascript file had an error)$/;
const PROSE = /^[A-Za-z]/;
const TRAILER = /^(?:\s|$|>|Import traces?\b|Caused by:|https:\/\/nextjs\.org)/;
const MAX_REPORT = 60;

/** Next.js, with webpack or Turbopack: a file on a line of its own, then what is wrong with it. */
export const next: Format = {
  isBuild: true,
  opening: FILE,
  read({ lines, at, groups }) {
    const start = skipBlanks(lines, at + 1);
    const heading = lines[start] ?? "";
    const isCategory = CATEGORY.test(heading);
    if (!isCategory && !COMPLAINT.test(heading)) return undefined;

    const reason = isCategory ? findLine(lines, start + 1, PROSE, start + MAX_REPORT) : start;
    const end = findLine(lines, reason + 1, (line) => FILE.test(line) || !(TRAILER.test(line) || EXCERPT.test(line)));
    const report = lines.slice(start, end);
    const frames = [toFrame({ ...groups, statement: findStatement(report, groups.line) })];
    return toReading("error", findCompileError(report) ?? { message: lines[reason] ?? heading, frames }, end);
  },
};
