import { findBlockEnd } from "../../lines.ts";
import { type Chain, type Finding, type Format, toFinding } from "../format.ts";
import { findThrowableEnd, parseTrace } from "./stack-trace.ts";

/** Runners agree on a test's simple class name and its method, but not on packages, parameters or nesting. */
export function toFailedTest(owner: string | undefined, method: string, chain: Chain): Finding {
  const name = removeParameters(method);
  const file = chain[0].frames.findLast((frame) => frame.function === name)?.file;
  const className = owner?.split(/[.$]/).at(-1) ?? file?.split(".")[0];
  return toFinding("test", chain, { testName: className ? `${className}.${name}` : name });
}

export function removeParameters(method: string): string {
  return method.replace(/[([{].*/, "").trim() || method;
}

const NUMBERED = /^\d+\) (?<method>[^()]+)\((?<owner>[\w.$]+)\)$/;

export const junit4: Format = {
  opening: NUMBERED,
  read({ lines, at, groups: { owner, method = "" } }) {
    const end = findThrowableEnd(lines, at, NUMBERED);
    if (end === at + 1) return undefined;
    return { findings: [toFailedTest(owner, method, parseTrace(lines.slice(at + 1, end)))], end };
  },
};

const ARROW = /^\s*=> /;

/** The list of failures that the JUnit Platform's console launcher ends with. */
export const junit5: Format = {
  opening: /^\s*(?:Method|Class)Source \[className = '(?<owner>[\w.$]+)', (?:methodName = '(?<method>[^']+)')?/,
  read({ lines, at, groups: { owner, method = "initializationError" } }) {
    const first = lines[at + 1] ?? "";
    if (!ARROW.test(first)) return undefined;
    // The later lines of a message are not indented.
    const end = Math.max(findThrowableEnd(lines, at + 1, ARROW), findBlockEnd(lines, at + 1));
    const chain = parseTrace([first.replace(ARROW, ""), ...lines.slice(at + 2, end)]);
    return { findings: [toFailedTest(owner, method, chain)], end };
  },
};
