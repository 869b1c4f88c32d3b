import { findLine } from "../../lines.ts";
import { type Format, toReading } from "../format.ts";
import { isFrame } from "./frames.ts";
import { findErrorEnd, parseChain } from "./v8-stack.ts";

const TEST = /^(?<testName>.+) => \S+:\d+:\d+$/;
const UNDERLINE = /^\s*[\^~]+$/;
const NEXT_ERROR = /^(?:error: |TS\d+ \[ERROR\])/;

/** Deno's uncaught errors, failed tests and type errors: the message, the line of code underlined, the stack. */
export const deno: Format = {
  language: "typescript",
  opening:
    /^(?:error: (?:Uncaught (?:\(in promise\) )?|(?=\w*Error: |Module not found "|Relative import path ))|(?:error: )?(?<code>TS\d+) \[ERROR\]: )(?<text>.*)/,
  read({ lines, at, groups: { code, text = "" } }) {
    const end = findErrorEnd(lines, at + 1, NEXT_ERROR);
    const rest = lines.slice(at + 1, end);
    const stack = findLine(rest, 0, isFrame);
    if (stack === rest.length) return undefined;
    if (UNDERLINE.test(rest[stack - 1] ?? "")) rest.splice(Math.max(0, stack - 2), Math.min(stack, 2));

    const chain = parseChain([text, ...rest]);
    if (code) chain[0].type = code;
    const testName = TEST.exec(lines[at - 1] ?? "")?.groups?.testName;
    return toReading(testName ? "test" : "error", chain, end, { testName });
  },
};
