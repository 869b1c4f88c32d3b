import { findLine, joinTrimmed } from "../../lines.ts";
import { type Format, toReading } from "../format.ts";
import { isStackLine, parseFrames, toDartError } from "./vm.ts";

/** The suite's path is shown only when several run. */
const SUITE = /^.*?_test\.dart: /;
/** A compiler's error and Flutter's box are each read by their own format. */
const REPORTED_ELSEWHERE = /^\s*(?:Failed to load "|Test failed\. See exception logs above)/;

export const dartTest: Format = {
  opening: /^(?:\d\d:\d\d )?\+\d+(?: ~\d+)?(?: -\d+)?: (?<test>.+) \[E\]$/,
  read({ lines, at, groups: { test = "" } }) {
    if (REPORTED_ELSEWHERE.test(lines[at + 1] ?? "")) return undefined;
    const end = findLine(lines, at + 1, (line) => line !== "" && !line.startsWith(" "));
    const stack = findLine(lines, at + 1, isStackLine, end);
    const error = toDartError(joinTrimmed(lines.slice(at + 1, stack), "\n"), parseFrames(lines.slice(stack, end)));
    return toReading("test", error, end, { testName: test.replace(SUITE, "") });
  },
};
