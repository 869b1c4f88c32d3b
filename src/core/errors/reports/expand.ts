import { expandAnnotations } from "./annotations.ts";
import { expandJestJson, expandMochaJson } from "./json.ts";
import { expandJunit } from "./junit.ts";
import { expandTap } from "./tap.ts";

/** Vitest's or Jest's own list of failures, which says all that a second reporter does, and shows the code too. */
const HAS_DEFAULT_REPORT = /^⎯+ Failed Tests \d|^ {2}● (?!Console)/;

/** Rewrites the test reports that were meant for a program, so that the formats read them as they read any other. */
export function expandReports(lines: readonly string[]): readonly string[] {
  const isRepeated = (): boolean => lines.some((line) => HAS_DEFAULT_REPORT.test(line));
  return expandTap(expandJunit(expandMochaJson(expandJestJson(expandAnnotations(lines, isRepeated), isRepeated))));
}
