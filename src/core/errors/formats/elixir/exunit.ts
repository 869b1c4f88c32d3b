import { findBlockEnd, findLine } from "../../lines.ts";
import { isOwn, type Thrown, toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { BANNER, parseException, parseFrames } from "./exception.ts";

const DEFINITION = /^\s+(?<file>\S.*\.exs?):(?<line>\d+)$/;
const AFTER_REPORT = /^\s+(?:stacktrace:|The following output was logged:)$/;
const CODE = /^code: +/;

export const exunit: Format = {
  opening: /^\s*\d+\) (?:test |(?=doctest |property ))(?<title>.+) \((?<module>[A-Z][\w.]*)\)$/,
  read({ lines, at, groups: { title, module } }) {
    const definition = DEFINITION.exec(lines[at + 1] ?? "")?.groups;
    if (!definition) return undefined;
    const end = findBlockEnd(lines, at);
    const report = lines.slice(at + 2, end);
    const thrown = BANNER.test(report[0] ?? "") ? parseException(report) : parseAssertion(report);
    if (!thrown.frames.some(isOwn)) thrown.frames.push(toFrame(definition));
    return toReading("test", thrown, end, { testName: `${module} > ${title}` });
  },
};

function parseAssertion(report: readonly string[]): Thrown {
  const trace = findLine(report, 0, AFTER_REPORT);
  const messageLines = report.slice(0, trace).map((line) => line.trim());
  const frames = parseFrames(report.slice(trace));
  const site = frames.find(isOwn);
  if (site) site.statement = messageLines.find((line) => CODE.test(line))?.replace(CODE, "");
  return { type: undefined, message: messageLines.filter((line) => line && !CODE.test(line)).join("\n"), frames };
}
