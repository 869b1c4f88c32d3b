import { findLine, firstMatch } from "../../lines.ts";
import { namesErrorType, toFrame } from "../../thrown.ts";
import { type Finding, type Format, toFinding } from "../format.ts";
import { isFrame } from "./frames.ts";
import { parseChain } from "./v8-stack.ts";

const RULE = /^ {0,2}─$/;
const FAILED = /^ {0,2}[✘✖] /;
const PLACE = /^\s*(?<file>\S+):(?<line>\d+)$/;
const CODE = /^\s*\d+:(?: |$)/;
const CALL = /^(\s*)› /;
const MAX_REPORT = 2000;
const MAX_TESTS_AFTER = 200;

/** AVA's details lie between two short rules, with three blank lines from one test to the next. */
export const ava: Format = {
  opening: RULE,
  read({ lines, at, floor }) {
    if (lines[at + 1] !== "") return undefined;
    if (!lines.slice(Math.max(floor, at - MAX_TESTS_AFTER), at).some((line) => FAILED.test(line))) return undefined;
    const end = findLine(lines, at + 1, RULE, at + MAX_REPORT);
    const reports = lines
      .slice(at + 1, end)
      .join("\n")
      .split("\n\n\n\n");
    return { findings: reports.map((report) => parseReport(report.trim().split("\n"))), end: end + 1 };
  },
};

function parseReport([title = "", ...body]: readonly string[]): Finding {
  const messageLines = body
    .filter((line) => !PLACE.test(line) && !CODE.test(line))
    .map((line) => line.replace(CALL, "$1at "));
  const thrown = messageLines.findIndex((line, at) => namesErrorType(line) && isFrame(messageLines[at + 1]));
  const chain = parseChain(messageLines.slice(Math.max(0, thrown)));
  const place = firstMatch(body, PLACE);
  if (place) chain[0].frames.unshift(toFrame(place));
  return toFinding("test", chain, { testName: title.replaceAll(" › ", " > ") });
}
