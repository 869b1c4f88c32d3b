import { toFrame } from "../../frame.ts";
import { findLine } from "../../log/lines.ts";
import type { Finding, Format } from "../format.ts";

const PROBLEM = /^ +(?<line>\d+):(?<column>\d+) +(?<severity>error|warning) +(?<text>\S.*)/;

/** ESLint's default report: a file's name, then a table of its problems. */
export const eslint: Format = {
  language: "javascript",
  opening: PROBLEM,
  read({ lines, at }) {
    const file = lines[at - 1];
    const end = findLine(lines, at, (line) => !PROBLEM.test(line));
    const findings = lines.slice(at, end).map((row): Finding => {
      const { severity, text = "", ...place } = PROBLEM.exec(row)?.groups ?? {};
      const [message = "", rule] = text.split(/ {2,}/);
      const frames = [toFrame({ file, ...place })];
      return { kind: severity === "error" ? "error" : "warning", chain: [{ type: rule, message, frames }] };
    });
    return { findings, end };
  },
};
