import { skipBlanks } from "../../lines.ts";
import { type Format, toReading } from "../format.ts";
import { EXCERPT } from "./frames.ts";
import { findErrorEnd, parseChain } from "./v8-stack.ts";

const CARET = /^ *\^$/;
const VERDICT = /^(?:\(fail\)|✗) (?<testName>.+?)(?: \[[\d.]+m?s\])?$/;
const BOUNDARY = /^(?:\((?:pass|fail)\)|[✓✗]|Bun v\d)|^ *\d+ \| /;

/** Bun prints the code first and the error under its caret. A test's name comes last. */
export const bun: Format = {
  opening: /^(?:error: |(?=\w*(?:Error|Exception): ))(?<text>.*)/,
  read({ lines, at, groups: { text = "" } }) {
    const code = lines[at - 2] ?? "";
    if (!CARET.test(lines[at - 1] ?? "") || !EXCERPT.test(code)) return undefined;
    const end = findErrorEnd(lines, at, BOUNDARY);
    const chain = parseChain([text, ...lines.slice(at + 1, end), code]);
    const testName = VERDICT.exec(lines[skipBlanks(lines, end)] ?? "")?.groups?.testName;
    return toReading(testName ? "test" : "error", chain, end, { testName });
  },
};
