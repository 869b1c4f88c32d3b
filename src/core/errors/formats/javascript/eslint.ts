import { matchLines, skipLines } from "../../lines.ts";
import { toFrame } from "../../thrown.ts";
import { type Format, toFinding } from "../format.ts";

const PROBLEM = /^ *(?<line>\d+):(?<column>\d+) +(?<severity>error|warning|Error:|Warning:|[✖×⚠‼]) +(?<text>\S.*)/;
const WARNING = /^[w⚠‼]/i;

/** ESLint's default report: a file's name, then a table of its problems. Also `next lint`, stylelint and html-validate. */
export const eslint: Format = {
  isBuild: true,
  opening: PROBLEM,
  read({ lines, at }) {
    const file = lines[at - 1];
    const end = skipLines(lines, at, PROBLEM);
    const findings = matchLines(lines.slice(at, end), PROBLEM).map(({ severity = "", text = "", ...place }) => {
      const [message = "", rule] = text.split(/ {2,}/);
      const frames = [toFrame({ file, ...place })];
      return toFinding(WARNING.test(severity) ? "warning" : "error", { type: rule, message, frames });
    });
    return { findings, end };
  },
};
