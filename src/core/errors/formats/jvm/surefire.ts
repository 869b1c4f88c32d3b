import { toFrame } from "../../thrown.ts";
import type { Format } from "../format.ts";
import { LEVEL } from "./build-output.ts";
import { toFailedTest } from "./junit.ts";
import { findThrowableEnd, parseTrace } from "./stack-trace.ts";

const VERDICT = new RegExp(
  String.raw`^${LEVEL}(?!Tests run:)(?<test>\S.{0,300}?) (?:--)? Time elapsed: [\d.,]+ s(?:ec)? +<<< (?:FAILURE|ERROR)!`,
);
const NEXT_REPORT = /<<< (?:FAILURE|ERROR)!|^(?:\[\w+\] )?(?:Results ?:|Running )/;
const METHOD_FIRST = /^(?<method>[^.()]+)\((?<owner>(?:[a-z]\w*\.)+[\w$]+|\w+Tests?)\)$/;
const CLASS_FIRST = /^(?:(?<owner>[\w.$]+)\.)?(?<method>.*)/;

export const surefire: Format = {
  keyword: /<<< /,
  opening: VERDICT,
  read({ lines, at, groups: { test = "" } }) {
    const { owner, method = "" } = (METHOD_FIRST.exec(test) ?? CLASS_FIRST.exec(test))?.groups ?? {};
    const end = findThrowableEnd(lines, at + 1, NEXT_REPORT);
    return { findings: [toFailedTest(owner, method, parseTrace(lines.slice(at + 1, end)))], end };
  },
};

/** A row of the closing summary, which is all that the tail of a log shows. */
export const surefireSummary: Format = {
  opening: new RegExp(
    String.raw`^${LEVEL} {2}(?<owner>[A-Z]\w*(?:Tests?|IT))\.(?<method>\w+):(?<line>\d+)\S* (?:» )?(?<message>.*)`,
  ),
  read({ lines, at, floor, groups: { owner, method = "", line, message = "" } }) {
    const frames = [toFrame({ file: `${owner}.java`, line })];
    // After any other report, the details have most likely been read already.
    const isRepeat = floor > 0 && !surefireSummary.opening.test(lines[floor - 1] ?? "");
    if (isRepeat) return undefined;
    return { findings: [toFailedTest(owner, method, [{ type: undefined, message, frames }])], end: at + 1 };
  },
};
