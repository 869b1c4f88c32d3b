import { findLine, skipLines } from "../../lines.ts";
import { type Format, toReading } from "../format.ts";
import { EXCEPTION_WORDING, parseFrame, parseTrace } from "./exception.ts";

const MAX_MESSAGE_LINES = 60;

const VERDICTS = {
  vstest: /^\s*(?:Failed|X) +(?<test>\S.{0,400}) \[[<\d][\w .]{1,20}\]$/,
  testingPlatform: /^failed (?<test>\S.{0,400}) \(\d[\w .]{0,20}s\)$/,
  xunit: /^ {2,}(?<test>\w+\.\S.{0,400}) \[FAIL\]$/,
  nunit: /^\d+\) (?:Failed|Error|SetUp Error|TearDown Error) : (?<test>\S.*)/,
};
const END_OF_REPORT =
  /^\s*(?:(?:Failed|Passed)!|(?:Passed|Skipped) \S|Standard Output Messages:|Test [Rr]un |=== TEST)/;
const LABEL =
  /^\s*(?:Error Message:|Stack Trace:|Test method \S+ threw exception:|from .*\.dll \(.*\)|Assert\.That\(.*\))$/;
const STACK_GOES_ON = /^\s*(?:--|at )/;

export const DOTNET_TEST_FORMATS = Object.values(VERDICTS).map(
  (opening): Format => ({
    opening,
    wording: [...EXCEPTION_WORDING, { name: "xUnit 2.5's summary", pattern: /(?<=\(\) Failure): .*/g, becomes: "" }],
    read({ lines, at, groups: { test = "" } }) {
      const isOver = (line: string): boolean => opening.test(line) || END_OF_REPORT.test(line);
      const isFrame = (line: string): boolean => parseFrame(line) !== undefined;
      const stack = findLine(lines, at + 1, [isFrame, isOver], at + MAX_MESSAGE_LINES);
      // Any tool might print "Failed", so a stack or a label must follow.
      if (!isFrame(lines[stack] ?? "") && !LABEL.test(lines[at + 1] ?? "")) return undefined;
      const end = skipLines(lines, stack, [isFrame, STACK_GOES_ON]);
      const chain = parseTrace(lines.slice(at + 1, end).filter((line) => !LABEL.test(line)));
      // Loggers differ on whether the class and the namespace are part of the name.
      const testName = test
        .replace(/ ?\(.*/, "")
        .split(".")
        .at(-1);
      return toReading("test", chain, end, { testName });
    },
  }),
);
