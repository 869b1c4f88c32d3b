import { type Format, toReading } from "../format.ts";

const POINTER = /^\s*(?:\^--- error here|error here ---\^)$/;

/** The shell's preamble depends on its version and on how it was given the statement. It never names a file. */
export const sqlite: Format = {
  opening:
    /^(?:(?:Parse|Runtime) error near line \d+: |Error: (?:near line \d+: (?:in prepare, |stepping, )?|in prepare, |stepping, )|(?:Parse error|Runtime error|Error): (?=no such (?:table|column|function): |near ".*": syntax error|[A-Z ]+ constraint failed))(?<message>.+)/,
  wording: [{ name: "result code", pattern: / \(\d+\)$/g, becomes: "" }],
  read({ lines, at, groups: { message = "" } }) {
    const end = at + (POINTER.test(lines[at + 2] ?? "") ? 3 : 1);
    return toReading("error", { message }, end);
  },
};
