import { expandAnnotations } from "./annotations.ts";
import { expandJestJson, expandMochaJson } from "./json.ts";
import { expandJunit } from "./junit.ts";
import { expandProgressList } from "./progress-list.ts";
import { expandTap } from "./tap.ts";

/** `isRepeated` says whether the text also has a fuller report of the same failures. */
type Expansion = (lines: readonly string[], isRepeated: () => boolean) => readonly string[];

/** The fullest first. */
const EXPANSIONS: readonly Expansion[] = [
  expandAnnotations,
  expandJestJson,
  expandMochaJson,
  expandJunit,
  expandTap,
  expandProgressList,
];

/** A runner's own list of failures, or one that is already written out. */
const FULL_REPORT = /^ FAIL {2}.* > |^ {2}● (?!Console)|^ *\d+ failing$|^✖ Failed test:/;

/** Rewrites the test reports that were meant for a program, so that the formats read them as they read any other. */
export function expandReports(lines: readonly string[]): readonly string[] {
  return EXPANSIONS.reduce(
    (current, expand) => expand(current, () => current.some((line) => FULL_REPORT.test(line))),
    lines,
  );
}
