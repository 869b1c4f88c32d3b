import { findBlockEnd } from "../../lines.ts";
import { PARENT_FAILED } from "../../reports/tap.ts";
import { toFrame } from "../../thrown.ts";
import { type Format, toFinding } from "../format.ts";
import { parseChain } from "./v8-stack.ts";

const DECLARED = /^test at (?<file>.+):(?<line>\d+):(?<column>\d+)$/;

/** `node --test` with the spec reporter. */
export const nodeTestSpec: Format = {
  opening: /^\s*✖ (?<testName>.+) \([\d.]+ms\)$/,
  read({ lines, at, groups: { testName } }) {
    const end = findBlockEnd(lines, at);
    const chain = parseChain(lines.slice(at + 1, end));
    const [error] = chain;
    // A timeout is a quoted string with no stack, which leaves the place where the test was declared.
    const declared = DECLARED.exec(lines[at - 1] ?? "")?.groups;
    if (error.frames.length === 0 && declared) error.frames.push(toFrame(declared));
    if (!error.type) error.message = error.message.replace(/^'(.*)'$/, "$1");
    return { findings: PARENT_FAILED.test(error.message) ? [] : [toFinding("test", chain, { testName })], end };
  },
};
