import { findLine } from "../../log/lines.ts";
import type { Finding, Format } from "../format.ts";

const ISSUE = /^(?<subject>\S.*?): \((?<id>[\w.]+\.(?<level>[CEW])\d{3})\) (?<said>.+)/;
const LAYOUT = /^(?:$|(?:CRITICALS|ERRORS|WARNINGS):$|\s+HINT: )/;

/** Django's system checks. */
export const djangoChecks: Format = {
  language: "python",
  opening: /^(?:[\w.]*SystemCheckError: ){0,2}System check identified some issues:$/,
  read({ lines, at }) {
    const end = findLine(lines, at + 1, (line) => !ISSUE.test(line) && !LAYOUT.test(line));
    const findings = lines.slice(at + 1, end).flatMap((line): Finding[] => {
      const { subject, id, level, said } = ISSUE.exec(line)?.groups ?? {};
      const thrown = { type: id, message: subject === "?" ? `${said}` : `${subject}: ${said}`, frames: [] };
      return id ? [{ kind: level === "W" ? "warning" : "error", chain: [thrown] }] : [];
    });
    return { findings, end };
  },
};
