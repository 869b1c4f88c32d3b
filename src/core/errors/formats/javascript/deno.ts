import { findLine } from "../../log/lines.ts";
import type { Format } from "../format.ts";
import { toReading } from "../reading.ts";
import { parseChain } from "./chain.ts";
import { isFrame } from "./frames.ts";
import { endOfError } from "./v8-stack.ts";

const TEST = /^(?<testName>.+) => \S+:\d+:\d+$/;
const UNDERLINE = /^\s*[\^~]+$/;
const NEXT_ERROR = /^(?:error: |TS\d+ \[ERROR\])/;

/** Deno's uncaught errors, failed tests and type errors: the message, the line of code underlined, the stack. */
export const deno: Format = {
  language: "typescript",
  opening:
    /^(?:error: (?:Uncaught (?:\(in promise\) )?|(?=\w*Error: |Module not found "|Relative import path ))|(?:error: )?(?<code>TS\d+) \[ERROR\]: )(?<said>.*)/,
  read({ lines, at, groups: { code, said = "" } }) {
    const end = endOfError(lines, at + 1, NEXT_ERROR);
    const rest = lines.slice(at + 1, end);
    const stack = findLine(rest, 0, isFrame);
    if (stack === rest.length) return undefined;
    if (UNDERLINE.test(rest[stack - 1] ?? "")) rest.splice(Math.max(0, stack - 2), Math.min(stack, 2));

    const chain = parseChain([said, ...rest]);
    if (code) chain[0].type = code;
    const testName = TEST.exec(lines[at - 1] ?? "")?.groups?.testName;
    return toReading(testName ? "test" : "error", chain, end, { testName });
  },
};
