import { findLine, measureIndent } from "../../lines.ts";
import { isOwn, toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { LEVEL, stripLevel } from "./build-output.ts";
import { findThrowableEnd, parseTrace } from "./stack-trace.ts";

const TRAILING_PLACE = / \((?<file>[\w$]+\.scala):(?<line>\d+)\)$/;

export const scalaTest: Format = {
  keyword: /\*\*\* /,
  opening: new RegExp(String.raw`^${LEVEL}\s*(?:- )?(?<testName>\S.{0,300}) \*\*\* (?:FAILED|ABORTED) \*\*\*`),
  read({ lines, at, groups: { testName } }) {
    const margin = measureIndent(stripLevel(lines[at]));
    const end = findLine(lines, at + 1, (line) => measureIndent(stripLevel(line)) <= margin);
    const block = lines.slice(at + 1, end);
    const placeLine = block.findIndex((line) => TRAILING_PLACE.test(line));
    const place = TRAILING_PLACE.exec(block[placeLine] ?? "")?.groups;
    // After an assertion's position come an analysis and a stack, which both depend on flags.
    const trace = place ? block.slice(0, placeLine + 1).map((line) => line.replace(TRAILING_PLACE, "")) : block;
    const chain = parseTrace(trace);
    if (place) chain[0].frames.push(toFrame(place));
    return toReading("test", chain, end, { testName });
  },
};

const MUNIT_FAILURE = new RegExp(
  String.raw`^${LEVEL}==> X (?:[a-z]\w*\.)*(?<testName>\S.{0,300}?) {1,2}[\d.]{1,12}s (?<thrown>.*)`,
);
const LEADING_PLACE = /(?<=^munit\.\w+: )(?<file>.+?\.scala):(?<line>\d+) ?/;
const QUOTED_CODE = /^\d+:/;

export const munit: Format = {
  opening: MUNIT_FAILURE,
  read({ lines, at, groups: { testName, thrown = "" } }) {
    const end = findThrowableEnd(lines, at, MUNIT_FAILURE);
    const rest = lines.slice(at + 1, end).filter((line) => !QUOTED_CODE.test(stripLevel(line)));
    const chain = parseTrace([thrown.replace(LEADING_PLACE, ""), ...rest]);
    const place = LEADING_PLACE.exec(thrown)?.groups;
    if (place && !chain[0].frames.some(isOwn)) chain[0].frames.unshift(toFrame(place));
    return toReading("test", chain, end, { testName });
  },
};
