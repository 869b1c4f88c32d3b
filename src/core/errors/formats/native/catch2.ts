import { findLine, joinTrimmed } from "../../lines.ts";
import { type Cursor, type Format, toReading } from "../format.ts";
import { toAssertionFrame } from "./frames.ts";

const RULE = /^(?:-{70,}|={70,})$/;
const DOCTEST_CASE = /^TEST CASE: +/;
const MAX_DISTANCE = 40;

/** Catch2, and doctest, which took its layout. */
export const catch2: Format = {
  language: "cpp",
  keyword: /FAILED:|ERROR: /,
  opening:
    /^(?<file>(?:[A-Za-z]:)?[^:]+\.c\w{0,2})[:(](?<line>\d+)\)?: (?:FAILED:$|(?:FATAL )?ERROR: (?<text>(?:CHECK|REQUIRE|test case ).*))/,
  read(cursor) {
    const { lines, at, groups } = cursor;
    const end = findLine(lines, at + 1, (line) => line === "" || RULE.test(line), at + MAX_DISTANCE);
    const message = [groups.text, ...lines.slice(at + 1, end)].join("\n").trim();
    const testName = findTestName(cursor);
    return toReading("test", { message, frames: [toAssertionFrame(groups, testName)] }, end, { testName });
  },
};

/** Catch2 puts the test case and its sections between two rules. */
function findTestName({ lines, at }: Cursor): string | undefined {
  const above = lines.slice(Math.max(0, at - MAX_DISTANCE), at);
  const named = above.findLast((line) => DOCTEST_CASE.test(line));
  if (named) return named.replace(DOCTEST_CASE, "");
  const [top, bottom] = above.flatMap((line, index) => (RULE.test(line) ? index : [])).slice(-2);
  if (top === undefined || bottom === undefined) return undefined;
  return joinTrimmed(above.slice(top + 1, bottom), " > ");
}
