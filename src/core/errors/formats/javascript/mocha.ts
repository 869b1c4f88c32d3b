import { endOfBlock, findLine, skipBlanks } from "../../log/lines.ts";
import type { Finding, Format } from "../format.ts";
import { isFrame } from "./frames.ts";
import { parseTestError } from "./test-error.ts";
import { endOfError } from "./v8-stack.ts";

const NUMBERED = /^ {0,2}\d+\) /;
const MAX_NESTING = 12;

/** The list under "2 failing". Each title runs down the suites, one to a line, and ends with a colon. */
export const mocha: Format = {
  language: "javascript",
  opening: /^ {0,2}\d+ failing$/,
  read({ lines, at }) {
    const findings: Finding[] = [];
    let next = skipBlanks(lines, at + 1);
    while (NUMBERED.test(lines[next] ?? "")) {
      const start = findLine(lines, next, (line) => line.endsWith(":"), next + MAX_NESTING) + 1;
      const end = endOfError(lines, skipBlanks(lines, start), NUMBERED);
      const titles = lines.slice(next, start).map((line) => line.replace(NUMBERED, "").trim());
      const testName = titles.join(" > ").replace(/:$/, "");
      findings.push({ kind: "test", testName, chain: parseTestError(lines.slice(start, end)) });
      next = skipBlanks(lines, end);
    }
    return { findings, end: next };
  },
};

/** `--reporter tap`, which indents the error under its test, with no YAML. */
export const mochaTap: Format = {
  language: "javascript",
  opening: /^not ok \d+ (?:- )?(?<testName>.+)/,
  read({ lines, at, groups: { testName } }) {
    const end = endOfBlock(lines, at);
    const report = lines.slice(at + 1, end);
    return report.some(isFrame)
      ? { findings: [{ kind: "test", testName, chain: parseTestError(report) }], end }
      : undefined;
  },
};
