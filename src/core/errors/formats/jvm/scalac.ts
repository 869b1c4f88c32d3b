import { findLine } from "../../lines.ts";
import type { Format } from "../format.ts";
import { findCaret, LEVEL, PATH, stripLevel, toDiagnostic } from "./build-output.ts";

const PLACE = String.raw`(?<file>${PATH}\.(?:scala|sbt|sc)):(?<line>\d+)(?::(?<column>\d+))?`;
const DIAGNOSTIC = new RegExp(`^${LEVEL}${PLACE}: (?:(?<severity>error|warning): )?(?<text>.*)`);
const MAX_MESSAGE_LINES = 20;

/** The message, then the line of code, then a caret. */
export const scalac2: Format = {
  keyword: /\.(?:scala|sbt|sc):/,
  opening: DIAGNOSTIC,
  wording: [{ name: "suggestion", pattern: /^did you mean .*/g, becomes: "" }],
  read(cursor) {
    const { lines, at, groups } = cursor;
    const caret = findCaret(cursor, MAX_MESSAGE_LINES, DIAGNOSTIC);
    const details = caret ? lines.slice(at + 1, caret - 1).map(stripLevel) : [];
    return { findings: [toDiagnostic(groups, [groups.text, ...details].join("\n").trim())], end: (caret ?? at) + 1 };
  },
};

const GUTTER = /^\s*\d* ?\|/;
const UNDERLINE = /^\^+$/;

/** A ruled heading, then the code and the message behind a gutter. */
export const scalac3: Format = {
  opening: new RegExp(
    String.raw`^${LEVEL}-- (?:\[(?<code>E\d+)\] )?[A-Za-z ]{0,40}(?<severity>Error|Warning): ${PLACE}`,
  ),
  wording: [{ name: "suggestion", pattern: / - did you mean .*/g, becomes: "" }],
  read({ lines, at, groups }) {
    const end = findLine(lines, at + 1, (line) => !GUTTER.test(stripLevel(line)));
    const body = lines.slice(at + 1, end).map((line) => stripLevel(line).replace(GUTTER, "").trim());
    const start = body.findIndex((line) => UNDERLINE.test(line)) + 1;
    // Explanations follow a blank line or a rule, and depend on flags.
    const stop = findLine(body, start, /^-*$/);
    return { findings: [toDiagnostic(groups, body.slice(start, stop).join("\n"), groups.code)], end };
  },
};
