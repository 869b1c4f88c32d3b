import { findBlockEnd, firstMatch } from "../../lines.ts";
import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { findStatement } from "../javascript/frames.ts";

const VERDICT = /^ +(?<mark>[×✖!⚠iℹ]) (?<message>.+)/;
const ERROR_MARK = /[×✖]/;
const SUMMARY = /^Some (?:errors|warnings) were emitted/;
const UNFORMATTED = /^File content differs from formatting output|^Formatter would have printed.*/;

export const biome: Format = {
  isBuild: true,
  keyword: /━/,
  opening: /^(?:(?<file>\S+?)(?::(?<line>\d+):(?<column>\d+))? )?(?<rule>[a-z][\w/]*) +(?:[A-Z]+ +)?━{3,}$/,
  read({ lines, at, groups }) {
    const end = findBlockEnd(lines, at);
    const report = lines.slice(at + 1, end);
    const { mark = "", message = "" } = firstMatch(report, VERDICT) ?? {};
    if (!message || SUMMARY.test(message)) return { findings: [], end };
    const frames = groups.file ? [toFrame({ ...groups, statement: findStatement(report, groups.line) })] : [];
    const thrown = { type: groups.rule, message: message.replace(UNFORMATTED, "The file is not formatted"), frames };
    return toReading(ERROR_MARK.test(mark) ? "error" : "warning", thrown, end);
  },
};
