import { CI_SYSTEMS, MARK_CLUE, type StepMarks } from "./ci-systems.ts";

const KINDS = ["cleanup", "start", "passed", "failed", "annotation"] as const;
const MAX_MARK_LENGTH = 300;

export interface Mark {
  kind: (typeof KINDS)[number];
  /** The whole lines that it is in. */
  start: number;
  end: number;
  /** Enough of them to be found as this mark again. */
  line: string;
}

const patterns = new Map<StepMarks, RegExp>();

export function hasMarkClue(text: string): boolean {
  return MARK_CLUE.test(text);
}

/** The marks of the first system that has any in a part of a log. */
export function findMarks(text: string): Mark[] {
  for (const system of CI_SYSTEMS) {
    const marks = marksOf(system, text);
    if (marks.length > 0) return marks;
  }
  return [];
}

function marksOf(system: StepMarks, text: string): Mark[] {
  const pattern = patternOf(system);
  const marks: Mark[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const { groups, index } = match;
    const start = text.lastIndexOf("\n", index) + 1;
    const end = text.indexOf("\n", pattern.lastIndex) + 1 || text.length;
    const lines = text.slice(start, end).trimEnd().split("\n", 2);
    const line = lines.map((each) => (each.length > MAX_MARK_LENGTH ? "" : each)).join("\n");
    marks.push({ kind: KINDS.find((kind) => groups?.[kind] !== undefined) ?? "start", start, end, line });
    pattern.lastIndex = end;
  }
  return marks;
}

function patternOf(system: StepMarks): RegExp {
  const pattern =
    patterns.get(system) ??
    new RegExp(KINDS.flatMap((kind) => (system[kind] ? `(?<${kind}>${system[kind].source})` : [])).join("|"), "gm");
  patterns.set(system, pattern);
  return pattern;
}
