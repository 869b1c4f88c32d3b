import { findLine } from "../../log/lines.ts";
import type { Format } from "../format.ts";
import { FRAME, readTraceback } from "./traceback.ts";

/** A docstring, a rule and a heading, and for a module that did not import, one line more. */
const MAX_PREAMBLE = 7;

export const unittest: Format = {
  language: "python",
  opening: /^(?:FAIL|ERROR): (?<method>\S+) \((?<owner>[\w.]+)\)(?<subtest> [[(].*)?/,
  read({ lines, at, groups: { method = "", owner = "", subtest = "" } }) {
    const first = findLine(lines, at, (line) => FRAME.test(line), at + MAX_PREAMBLE);
    if (!FRAME.test(lines[first] ?? "")) return undefined;
    const { chain, end } = readTraceback(lines, first);
    // Python 3.11 began to repeat the method, and the module's name depends on where discovery started.
    const testCase = owner.split(".").findLast((name) => name !== method);
    return { findings: [{ kind: "test", testName: `${testCase}.${method}${subtest}`, chain }], end };
  },
};
