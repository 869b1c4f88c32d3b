import { matchLines, skipLines } from "../../lines.ts";
import { toFrame } from "../../thrown.ts";
import { type Format, readOneLine, toFinding } from "../format.ts";

const REMARK = /^\s*\^-*\^? (?<code>SC\d+)(?: \((?<level>\w+)\))?: (?<message>.+)/;

export const shellcheck: Format = {
  language: "shell",
  opening: /^In (?<file>.+) line (?<line>\d+):$/,
  read({ lines, at, groups: place }) {
    const end = skipLines(lines, at + 2, REMARK);
    const findings = matchLines(lines.slice(at + 2, end), REMARK).map(({ code, level, message = "" }) =>
      toFinding(level === "error" ? "error" : "warning", { type: code, message, frames: [toFrame(place)] }),
    );
    return findings.length > 0 ? { findings, end } : undefined;
  },
};

/** `--format=gcc`. */
export const shellcheckShort: Format = {
  language: "shell",
  keyword: /\[SC\d/,
  opening:
    /^(?<file>[^:]+):(?<line>\d+):(?<column>\d+): (?<severity>error|warning|note): (?<message>.+) \[(?<type>SC\d+)\]$/,
  read: readOneLine(),
};
