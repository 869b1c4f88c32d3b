import { findLine } from "../../lines.ts";
import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";

const DIAGNOSTIC =
  /^\s*(?<file>(?:file:|[A-Za-z]:)?[^\s:][^:]{0,400}\.dart):(?<line>\d+):(?<column>\d+): (?<severity>Error|Warning|Context): (?<message>.*)/;
const CARET = /^\s*\^+$/;
const MAX_ADVICE_LINES = 10;

/** The front end behind `dart run`, `dart compile` and Flutter's builds. It always quotes the line of code. */
export const dartCompiler: Format = {
  isPathAsTyped: true,
  keyword: /\.dart:/,
  opening: DIAGNOSTIC,
  wording: [{ name: "type, before Dart 3.8", pattern: /(defined for the) class/g, becomes: "$1 type" }],
  read({ lines, at, groups }) {
    const { severity, message = "" } = groups;
    const caret = findLine(lines, at + 1, [CARET, DIAGNOSTIC], at + MAX_ADVICE_LINES);
    const isQuoted = CARET.test(lines[caret] ?? "");
    const end = isQuoted ? caret + 1 : at + 1;
    if (severity === "Context") return { findings: [], end };
    const frames = [toFrame({ ...groups, statement: isQuoted ? lines[caret - 1] : undefined })];
    return toReading(severity === "Error" ? "error" : "warning", { message, frames }, end);
  },
};
