import { findLine } from "../../lines.ts";
import type { Format } from "../format.ts";
import { findCaret, LEVEL, PATH, stripLevel, toDiagnostic } from "./build-output.ts";

/** `A.java:3: error: …` from javac, `A.java:[3,5] …` from Maven and `A.java:3:5: …` from sbt. */
const DIAGNOSTIC = new RegExp(
  String.raw`^${LEVEL}\s*(?:\[javac\] )?(?<file>${PATH}\.java):\[?(?<line>\d+)(?:[,:](?<column>\d+))?[\]:] (?:(?<severity>error|warning): )?(?<text>.*)`,
);
const DETAIL = /^\s*(?:symbol|location|required|found) *: /;
const LINT = /^\[[a-z-]+\] |has been deprecated|^unchecked |^found raw type|^non-varargs call/;

export const javac: Format = {
  keyword: /\.java:/,
  opening: DIAGNOSTIC,
  wording: [{ name: "packages, which Maven spells out", pattern: /(?<![\w.])(?:[a-z]\w*\.)+(?=[A-Z])/g, becomes: "" }],
  read(cursor) {
    const { lines, at, groups } = cursor;
    const { text = "", severity = LINT.test(text) ? "warning" : undefined } = groups;
    const start = (findCaret(cursor, 2, DIAGNOSTIC) ?? at) + 1;
    const end = findLine(lines, start, (line) => !DETAIL.test(stripLevel(line)));
    const details = lines.slice(start, end).map((line) => stripLevel(line).trim());
    return { findings: [toDiagnostic({ ...groups, severity }, [text, ...details].join("\n"))], end };
  },
};
