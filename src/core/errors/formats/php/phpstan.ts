import { findLine } from "../../lines.ts";
import { type Finding, type Format, toFinding } from "../format.ts";
import { toPhpFrame } from "./stack.ts";

const RULE = /^\s*-{4,} -{4,}$/;
const ROW = /^\s*:?(?<line>\d+) {2,}(?<message>\S.*)/;
/** An identifier, a tip or an editor link under the message. */
const NOTE = /^\s*(?:🪪|💡|✏)/;

export const phpstan: Format = {
  opening: /^\s*Line {2,}(?<file>\S.*?\.php)(?: \(in context of .*)?$/,
  read({ lines, at, groups: { file } }) {
    if (!RULE.test(lines[at + 1] ?? "")) return undefined;
    const end = findLine(lines, at + 2, (line) => line === "" || RULE.test(line));
    const rows = lines.slice(at + 2, end);
    const findings = rows.flatMap((row, index): Finding[] => {
      const { line, message } = ROW.exec(row)?.groups ?? {};
      if (!message) return [];
      const last = findLine(rows, index + 1, [ROW, NOTE]);
      const whole = [message, ...rows.slice(index + 1, last).map((each) => each.trim())].join(" ");
      return [toFinding("error", { message: whole, frames: [toPhpFrame({ file, line })] })];
    });
    return { findings, end };
  },
};
