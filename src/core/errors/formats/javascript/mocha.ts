import { findLine, skipBlanks } from "../../log/lines.ts";
import type { Finding, Format } from "../format.ts";
import { parseChain } from "./chain.ts";
import { endOfError } from "./v8-stack.ts";

const NUMBERED = /^ {0,2}\d+\) /;
const NODES_DIFF = "+ actual - expected";
const MOCHAS_DIFF = /\n *(?:\+ expected - actual|actual expected)\n.*/s;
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
      const chain = parseChain(lines.slice(start, end));
      chain[0].message = withOneDiff(chain[0].message);
      findings.push({ kind: "test", testName, chain });
      next = skipBlanks(lines, end);
    }
    return { findings, end: next };
  },
};

/** Mocha adds a diff, in a style that is a setting, even where `node:assert` has already given one. */
function withOneDiff(message: string): string {
  return message.includes(NODES_DIFF) ? message.replace(MOCHAS_DIFF, "").trim() : message;
}
