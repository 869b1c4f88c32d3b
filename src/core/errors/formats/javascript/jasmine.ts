import { findBlockEnd, findLine } from "../../lines.ts";
import { type Format, toReading } from "../format.ts";
import { isFrame } from "./frames.ts";
import { parseChain } from "./v8-stack.ts";

export const jasmine: Format = {
  opening: /^\d+\) (?<testName>.+)/,
  read({ lines, at, groups: { testName } }) {
    if (lines[at + 1] !== "  Message:") return undefined;
    const end = findBlockEnd(lines, at);
    // A spec goes on after a failed expectation, and the first is the one to look at.
    const next = findLine(lines, at + 2, (line) => line === "  Message:", end);
    const stack = findLine(lines, at + 2, (line) => line === "  Stack:", next);
    const chain = parseChain([...lines.slice(at + 2, stack), ...lines.slice(stack, next).filter(isFrame)]);
    return toReading("test", chain, end, { testName });
  },
};
