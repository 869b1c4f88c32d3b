import { type FrameText, toFrame } from "../../frame.ts";
import { findLine } from "../../log/lines.ts";
import type { Finding, Format } from "../format.ts";
import { groupsIn } from "../reading.ts";

const REMARK = /^\s*\^-*\^? (?<code>SC\d+)(?: \((?<level>\w+)\))?: (?<message>.+)/;

export const shellcheck: Format = {
  language: "shell",
  opening: /^In (?<file>.+) line (?<line>\d+):$/,
  read({ lines, at, groups: place }) {
    const end = findLine(lines, at + 2, (line) => !REMARK.test(line));
    const remarks = groupsIn(lines.slice(at + 2, end), REMARK);
    return remarks.length > 0 ? { findings: remarks.map((remark) => toFinding(remark, place)), end } : undefined;
  },
};

/** `--format=gcc`. */
export const shellcheckShort: Format = {
  language: "shell",
  opening:
    /^(?<file>[^:]+):(?<line>\d+):(?<column>\d+): (?<level>error|warning|note): (?<message>.+) \[(?<code>SC\d+)\]$/,
  read: ({ at, groups }) => ({ findings: [toFinding(groups, groups)], end: at + 1 }),
};

function toFinding({ code, level, message = "" }: Partial<Record<string, string>>, place: FrameText): Finding {
  return { kind: level === "error" ? "error" : "warning", chain: [{ type: code, message, frames: [toFrame(place)] }] };
}
