import { matchLines, skipLines } from "../../lines.ts";
import { type Format, toFinding } from "../format.ts";

const ISSUE = /^(?<subject>\S.*?): \((?<id>[\w.]+\.(?<level>[CEW])\d{3})\) (?<text>.+)/;
const LAYOUT = /^(?:$|(?:CRITICALS|ERRORS|WARNINGS):$|\s+HINT: )/;

/** Django's system checks. */
export const djangoChecks: Format = {
  opening: /^(?:[\w.]*SystemCheckError: ){0,2}System check identified some issues:$/,
  read({ lines, at }) {
    const end = skipLines(lines, at + 1, [ISSUE, LAYOUT]);
    const findings = matchLines(lines.slice(at + 1, end), ISSUE).map(({ subject, id, level, text = "" }) => {
      const message = subject === "?" ? text : `${subject}: ${text}`;
      return toFinding(level === "W" ? "warning" : "error", { type: id, message });
    });
    return { findings, end };
  },
};
