import { findLine, matchLines, skipLines } from "../../lines.ts";
import { type Format, toReading } from "../format.ts";
import { toNativeFrame } from "./frames.ts";

const FRAME = /^==\d+== +(?:at|by) 0x[\dA-F]+: (?<name>.+?)(?: \((?:(?<file>[^():]+):(?<line>\d+)|in [^()]+)\))?$/;
const DETAIL = /^==\d+== {2}/;
/** A fatal signal is explained for a line or two before its stack. */
const MAX_PREAMBLE = 3;

export const valgrind: Format = {
  opening: /^==\d+== (?<message>\S.*)/,
  wording: [
    { name: "size of a leak", pattern: /^[\d,]+ .* blocks are (\w+ \w+) in loss record .*/g, becomes: "blocks are $1" },
    { name: "core limit", pattern: /: dumping core$/g, becomes: "" },
  ],
  read({ lines, at, groups: { message = "" } }) {
    const first = findLine(lines, at + 1, (line) => FRAME.test(line) || !DETAIL.test(line), at + MAX_PREAMBLE);
    const last = skipLines(lines, first, FRAME);
    if (last === first) return undefined;
    const frames = matchLines(lines.slice(first, last), FRAME).map(toNativeFrame);
    return toReading("error", { message, frames }, skipLines(lines, last, DETAIL));
  },
};
