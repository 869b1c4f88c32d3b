import { findLine } from "../../log/lines.ts";
import type { Format } from "../format.ts";
import { toAssertionFrame } from "./frames.ts";

const FAILURE = /^(?:(?<file>(?:[A-Za-z]:)?[^:]+):(?<line>\d+)|unknown file): Failure$/;
const STATUS = /^\[ +(?:RUN|OK|FAILED) +\] (?<name>[^\s,]+)/;
const END_OF_MESSAGE = /^$|^(?:Google Test trace|Stack trace|With diff):/;
const MAX_LINES = 200;

/** A test's first failure stands for it: the later ones tend to follow from that. */
export const googleTest: Format = {
  language: "cpp",
  opening: FAILURE,
  read({ lines, at, groups }) {
    const verdict = findLine(lines, at + 1, (line) => STATUS.test(line), at + MAX_LINES);
    const testName = STATUS.exec(lines[verdict] ?? "")?.groups?.name;
    const last = findLine(lines, at + 1, (line) => END_OF_MESSAGE.test(line) || FAILURE.test(line), verdict);
    const message = lines.slice(at + 1, last).join("\n");
    const failure = { type: undefined, message, frames: groups.file ? [toAssertionFrame(groups, testName)] : [] };
    const lastFailure = at + lines.slice(at, verdict).findLastIndex((line) => FAILURE.test(line));
    const end = testName ? verdict : Math.max(last, lastFailure + 1);
    return { findings: [{ kind: "test", testName, chain: [failure] }], end };
  },
};
