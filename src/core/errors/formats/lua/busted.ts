import { findLine, skipLines } from "../../lines.ts";
import { type Finding, type Format, toFinding } from "../format.ts";
import { parseError } from "./error.ts";

const TITLE = /^(?:Failure|Error) (?:->|→) \S.*\.lua(?: @ \d+)?$/;
const TAP_PLACE = /^# \S.*\.lua @ \d+$/;
const TAP_COMMENT = /^# ?(?:(?:Failure|Error) message: )?/;
const MAX_MESSAGE_LINES = 100;

export const busted: Format = {
  opening: TITLE,
  read({ lines, at }) {
    const findParagraphEnd = (start: number): number =>
      findLine(lines, start, (line) => line === "" || TITLE.test(line), start + MAX_MESSAGE_LINES);
    const blank = findParagraphEnd(at + 1);
    const end = lines[blank + 1] === "stack traceback:" ? findParagraphEnd(blank + 1) : blank;
    return { findings: [toFailedTest(lines[at + 1], lines.slice(at + 2, end))], end };
  },
};

export const bustedTap: Format = {
  opening: /^not ok \d+ - (?<title>.+)/,
  read({ lines, at, groups: { title } }) {
    if (!TAP_PLACE.test(lines[at + 1] ?? "")) return undefined;
    const end = skipLines(lines, at + 2, TAP_COMMENT);
    const report = lines.slice(at + 2, end).map((line) => line.replace(TAP_COMMENT, ""));
    return { findings: [toFailedTest(title, report)], end };
  },
};

function toFailedTest(testName: string | undefined, report: readonly string[]): Finding {
  // Where `require` looked depends on the machine.
  const thrown = parseError(report.filter((line) => !/^\s+no (?:file|field) /.test(line)));
  // Only --verbose prints the traceback, so the names in it cannot count.
  const frames = thrown.frames.map((frame) => ({ ...frame, function: undefined }));
  // Nothing marks the end of a report, and the interpreter's own errors take one line.
  const message = thrown.message.replace(/^(attempt to .*)\n[\s\S]*/, "$1");
  return toFinding("test", { ...thrown, message, frames }, { testName });
}
