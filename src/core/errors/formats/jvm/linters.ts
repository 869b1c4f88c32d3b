import type { Format } from "../format.ts";
import { LEVEL, PATH, toDiagnostic } from "./build-output.ts";

const PLACE = String.raw`(?:\[ant:\w+\] )?${LEVEL}(?<file>${PATH}\.(?:java|kts?)):\[?(?<line>\d+)(?:[:,](?<column>\d+))?[:\]] (?!error: |warning: )`;

function defineLinter(report: RegExp): Format {
  return {
    keyword: /\.(?:java|kts?):/,
    opening: new RegExp(`^${PLACE}${report.source}`),
    wording: [],
    read: ({ at, groups }) => ({ findings: [toDiagnostic(groups, groups.text ?? "", groups.rule)], end: at + 1 }),
  };
}

/** detekt prints this shape too. */
export const checkstyle = defineLinter(/(?<text>.*) \[(?<rule>[A-Z][A-Za-z]+)\]$/);
export const mavenCheckstyle = defineLinter(/\([a-z]+\) (?<rule>[A-Z]\w+): (?<text>.*)/);
export const ktlint = defineLinter(
  /(?<text>.*?)(?: \(cannot be auto-corrected\))? \((?:[a-z-]+:)?(?<rule>(?<=:)[a-z-]+|[a-z]+-[a-z-]+|indent)\)$/,
);
