import { skipLines } from "../../lines.ts";
import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";

const HUNK = /^@@ -(?<line>\d+)/;
const BODY = /^(?:$|[ \t+\\-]|@@ )/;
const CHANGE = /^[+-](?!\+\+ |-- ).*\w/;
const MAX_CHANGES = 4;

/**
 * A unified diff, which a check of formatting or of generated files prints as its complaint. Its lines quote code,
 * so their words are no sign of an error.
 */
export const diff: Format = {
  opening: /^(?:\+\+\+ (?:b\/)?(?<file>\S+)|Diff in (?<formatted>\S+?)(?::| at line )(?<line>\d+):$)/,
  read({ lines, at, groups: { file, formatted, line } }) {
    const hunk = HUNK.exec(lines[at + 1] ?? "")?.groups;
    if (file && !hunk) return undefined;
    const end = skipLines(lines, at + 1, BODY);
    const changes = lines.slice(at + 1, end).filter((each) => CHANGE.test(each));
    const frame = toFrame({ file: file ?? formatted, line: line ?? hunk?.line });
    const message = [`${frame.file} differs`, ...changes.slice(0, MAX_CHANGES)].join("\n");
    return toReading("symptom", { message, frames: [frame] }, end);
  },
};
