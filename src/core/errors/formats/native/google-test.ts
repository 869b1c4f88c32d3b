import { findLine } from "../../lines.ts";
import { type Format, toReading } from "../format.ts";
import { toAssertionFrame } from "./frames.ts";

const FAILURE = /^(?:(?<file>(?:[A-Za-z]:)?[^:]+):(?<line>\d+)|unknown file): Failure$/;
const STATUS = /^\[ +(?:RUN|OK|FAILED) +\] (?<name>[^\s,]+)/;
const END_OF_MESSAGE = /^$|^(?:Google Test trace|Stack trace|With diff):/;
const MAX_LINES = 200;

/** Only a test's first failure is read, since the later ones tend to follow from it. */
export const googleTest: Format = {
  language: "cpp",
  keyword: /: Failure/,
  opening: FAILURE,
  read({ lines, at, groups }) {
    const verdict = findLine(lines, at + 1, STATUS, at + MAX_LINES);
    const testName = STATUS.exec(lines[verdict] ?? "")?.groups?.name;
    const last = findLine(lines, at + 1, [END_OF_MESSAGE, FAILURE], verdict);
    const message = lines.slice(at + 1, last).join("\n");
    const failure = { message, frames: groups.file ? [toAssertionFrame(groups, testName)] : [] };
    const lastFailure = at + lines.slice(at, verdict).findLastIndex((line) => FAILURE.test(line));
    const end = testName ? verdict : Math.max(last, lastFailure + 1);
    return toReading("test", failure, end, { testName });
  },
};
