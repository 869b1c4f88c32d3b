import { findLine } from "../../lines.ts";
import { toFrame } from "../../thrown.ts";
import { type Chain, type Format, toReading } from "../format.ts";
import { parseBacktrace, parseCondition } from "./error.ts";

const TITLE =
  /^(?:(?:──|--) )?(?:\d+\. )?(?<verdict>Failure|Error|Warning|Skip) \('?(?<file>[^:()']+\.[Rr]):(?<line>\d+)(?::\d+)?'?\): (?<title>.+)/;
const RULE_AFTER_TITLE = / [─-]+$/;
const END_OF_REPORT = /^(?:[─═]{2}|-{20}|== |\[ FAIL \d|Error: Test failures|[✔✖⠀-⣿] \|)/;
/** Newer versions list the condition's classes first. */
const CLASSES = /^<[\w/]+>$/;

export const testthat: Format = {
  opening: TITLE,
  read({ lines, at, groups: { verdict, title = "", file, line } }) {
    const end = findLine(lines, at + 1, [TITLE, END_OF_REPORT]);
    if (verdict === "Skip") return { findings: [], end };
    const report = lines.slice(at + 1, end).filter((each) => each !== "" && !CLASSES.test(each));
    const chain = verdict === "Error" ? parseCondition(report) : parseExpectation(report);
    chain[0].frames.push(toFrame({ file, line }));
    const kind = verdict === "Warning" ? "warning" : "test";
    return toReading(kind, chain, end, { testName: title.replace(RULE_AFTER_TITLE, "") });
  },
};

function parseExpectation(report: readonly string[]): Chain {
  const trace = findLine(report, 0, (line) => line === "Backtrace:");
  return [{ type: undefined, message: report.slice(0, trace).join("\n"), frames: parseBacktrace(report.slice(trace)) }];
}
