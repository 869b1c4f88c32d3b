import { endOfBlock, findLine } from "../../log/lines.ts";
import type { Finding, Format } from "../format.ts";
import { parseChain } from "./chain.ts";

const NUMBERED = /^ {0,2}\d+\) /;
const MAX_NESTING = 12;

/** The list under "2 failing". Each title runs down the suites, one to a line, and ends with a colon. */
export const mocha: Format = {
  language: "javascript",
  opening: /^ {0,2}\d+ failing$/,
  read({ lines, at }) {
    const findings: Finding[] = [];
    let next = findLine(lines, at + 1, (line) => line !== "", at + 4);
    while (NUMBERED.test(lines[next] ?? "")) {
      const end = endOfBlock(lines, next);
      const start = findLine(lines, next, (line) => line.endsWith(":"), Math.min(end, next + MAX_NESTING)) + 1;
      const titles = lines.slice(next, start).map((line) => line.replace(NUMBERED, "").trim());
      const testName = titles.join(" > ").replace(/:$/, "");
      findings.push({ kind: "test", testName, chain: parseChain(lines.slice(start, end)) });
      next = end;
    }
    return { findings, end: next };
  },
};
