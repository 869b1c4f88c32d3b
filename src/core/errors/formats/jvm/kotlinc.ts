import type { Format } from "../format.ts";
import { findCaret, LEVEL, PATH, toDiagnostic } from "./build-output.ts";

/** `:3:5: ` from kotlinc, `:3:5 ` from Gradle, `: (3, 5): ` before Kotlin 1.8, and `:[3,5] ` from Maven. */
const POSITION = /:(?: \(|\[)?(?<line>\d+)(?::|, ?)(?<column>\d+)[)\]]?:? /.source;
const DIAGNOSTIC = new RegExp(
  String.raw`^${LEVEL}\s*(?:(?<letter>[ew]): )?(?<file>${PATH}\.kts?)${POSITION}(?:(?<word>error|warning): )?(?<text>.*)`,
);
const MISMATCH = "Type mismatch: expected $<expected>, actual $<actual>";

export const kotlinc: Format = {
  language: "kotlin",
  keyword: /\.kts?:/,
  opening: DIAGNOSTIC,
  wording: [
    { name: "punctuation and packages, added in K2", pattern: /\.$|'|\bkotlin\.(?:[a-z]+\.)*/g, becomes: "" },
    { name: "unresolved reference", pattern: /^(Unresolved reference):? (\S+).*/g, becomes: "$1 $2" },
    {
      name: "mismatch, actual type first",
      pattern:
        /^(?:\w+ t|T)ype mismatch: (?:inferred|actual) type is (?<actual>.+?),? but (?<expected>.+) was expected/g,
      becomes: MISMATCH,
    },
    { name: "kind of mismatch", pattern: /^\w+ type mismatch/g, becomes: "Type mismatch" },
  ],
  read(cursor) {
    const { letter, word, text = "" } = cursor.groups;
    // Only the command line starts its messages in lower case.
    const message = text.charAt(0).toUpperCase() + text.slice(1);
    const end = (findCaret(cursor, 2, DIAGNOSTIC) ?? cursor.at) + 1;
    return { findings: [toDiagnostic({ ...cursor.groups, severity: word ?? letter }, message)], end };
  },
};
