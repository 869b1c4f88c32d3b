import { matchLines } from "../../lines.ts";

/** A numbered line of a code frame, or the row of carets under one. */
export const EXCERPT = /^\s*(?:> +)?(?:(?<line>\d+) {0,2})?[|│](?<statement>.*)/;

/** The code that a report's code frame shows for one line. */
export function findStatement(lines: readonly string[], line: number | string | undefined): string | undefined {
  if (line === undefined) return undefined;
  return matchLines(lines, EXCERPT)
    .find((row) => row.line === String(line))
    ?.statement?.trim();
}
