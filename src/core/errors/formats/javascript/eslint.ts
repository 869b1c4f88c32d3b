import { toFrame } from "../../frame.ts";
import { findLine } from "../../log/lines.ts";
import type { Finding, Format } from "../format.ts";

const PROBLEM = /^ *(?<line>\d+):(?<column>\d+) +(?<severity>error|warning|Error:|Warning:|[✖×⚠‼]) +(?<text>\S.*)/;
const WARNING = /^[w⚠‼]/i;

/** ESLint's default report: a file's name, then a table of its problems. Also `next lint`, stylelint and html-validate. */
export const eslint: Format = {
  language: "javascript",
  isBuild: true,
  opening: PROBLEM,
  read({ lines, at }) {
    const file = lines[at - 1];
    const end = findLine(lines, at, (line) => !PROBLEM.test(line));
    const findings = lines.slice(at, end).map((row): Finding => {
      const { severity = "", text = "", ...place } = PROBLEM.exec(row)?.groups ?? {};
      const [message = "", rule] = text.split(/ {2,}/);
      const frames = [toFrame({ file, ...place })];
      return { kind: WARNING.test(severity) ? "warning" : "error", chain: [{ type: rule, message, frames }] };
    });
    return { findings, end };
  },
};
