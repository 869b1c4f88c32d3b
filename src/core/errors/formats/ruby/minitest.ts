import { findLine } from "../../lines.ts";
import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { findBacktraceEnd, parseException } from "./exception.ts";

/** Rails prints the same report without the number. */
const HEADING = /^\s*(?:\d+\) )?(?:Failure|Error):$/;
const TEST = /^(?<test>[^\s#][^#]*#.+?)(?: \[(?<file>[^[\]]+):(?<line>\d+)\])?:$/;
/** A spec's tests are numbered in the order they are written. */
const SPEC_NUMBER = /(?<=#test_)\d{4}_/;
const MAX_MESSAGE_LINES = 60;

export const minitest: Format = {
  opening: HEADING,
  read({ lines, at }) {
    const { test, file, line } = TEST.exec(lines[at + 1] ?? "")?.groups ?? {};
    if (!test) return undefined;
    const messageEnd = findLine(lines, at + 2, (each) => each === "", at + MAX_MESSAGE_LINES);
    const end = file ? messageEnd : (findBacktraceEnd(lines, at + 2, HEADING) ?? messageEnd);
    const body = lines.slice(at + 2, end);
    const thrown = file
      ? { type: undefined, message: body.join("\n"), frames: [toFrame({ file, line })] }
      : parseException(body);
    return toReading("test", thrown, end, { testName: test.replace(SPEC_NUMBER, "") });
  },
};
