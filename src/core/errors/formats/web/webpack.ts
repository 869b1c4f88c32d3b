import { findLine, firstMatch } from "../../lines.ts";
import { type Thrown, toFrame, toThrown } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { findCompileError } from "../javascript/compile-error.ts";
import { findStatement } from "../javascript/frames.ts";

const NEXT_REPORT = /^(?:(?:ERROR|WARNING)(?:\[\w+\])? in |webpack .*compiled |\d+ errors? ha(?:s|ve) detailed)/;
const PREAMBLE = /^(?:Module (?:build failed|Error|Warning) \(from .*\):|\S+ \d+:[\d-]+|\[tsl\] .*|)$/;
const IMPORTED_AT = /^ @ (?<file>\S+) (?<line>\d+):(?<column>\d+)/;
const TYPE_ERROR = /^(?<type>TS\d+): (?<message>.*)/;
const TS_LOADER = /^\[tsl\] ERROR in (?<file>.+)\((?<line>\d+),(?<column>\d+)\)$/;
/** A position again, or the list of what a module does export, which grows with it. */
const ASIDE = / \((?:\d+:\d+|possible exports: .*|module has no exports)\)$/;
const MAX_REPORT = 200;

export const webpack: Format = {
  isBuild: true,
  opening:
    /^(?<severity>ERROR|WARNING)(?:\[\w+\])? in (?<file>(?:[A-Za-z]:)?[^\s:]+\.\w+)(?:\?\S*)?(?: \(\S+\))?(?:[ :](?<line>\d+):(?<column>\d+)[\d:-]*)?$/,
  read({ lines, at, groups }) {
    const end = findReportEnd(lines, at);
    const report = lines.slice(at + 1, end);
    const importer = firstMatch(report, IMPORTED_AT);
    const place = firstMatch(report, TS_LOADER) ?? (!groups.line && importer?.file === groups.file ? importer : groups);
    const frames = [toFrame({ ...place, statement: findStatement(report, place?.line) })];
    const thrown = findCompileError(report) ?? { ...parseComplaint(report), frames };
    return toReading(groups.severity === "ERROR" ? "error" : "warning", thrown, end);
  },
};

/** A blank line ends a report, unless a code frame or a stack goes on after it. */
function findReportEnd(lines: readonly string[], at: number): number {
  const limit = findLine(lines, at + 1, NEXT_REPORT, at + MAX_REPORT);
  let end = at + 1;
  while (end < limit && (lines[end] !== "" || /^[\s>]/.test(lines[end + 1] ?? ""))) end++;
  return end;
}

function parseComplaint(report: readonly string[]): Thrown {
  const text = (report.find((line) => !PREAMBLE.test(line)) ?? "").trim().replace(ASIDE, "");
  const { type, message = text } = TYPE_ERROR.exec(text)?.groups ?? {};
  return type || text.startsWith("Module ") ? { type, message, frames: [] } : toThrown(text);
}
