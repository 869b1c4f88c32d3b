import { joinPatterns } from "../../patterns/join.ts";
import { CI_SYSTEMS, type StepMarks } from "./ci-systems.ts";

const KINDS = ["cleanup", "start", "passed", "failed", "annotation"] as const;
const ANY_SYSTEM = joinPatterns(CI_SYSTEMS.map(({ identifier }) => identifier));
const MAX_STEPS = 6;

/** BuildKit runs steps side by side, so it numbers every line. */
const BUILDKIT_PASSED = /(?<=(?:^|\s)#)\d{1,3}(?= (?:DONE \d|CACHED$))/gm;
const BUILDKIT_LINE = /^(?:.{0,200}?\s)?#(?<step>\d{1,3}) /;

export interface Mark {
  kind: (typeof KINDS)[number];
  /** The whole lines that it is in. */
  start: number;
  end: number;
}

export interface Step {
  /** What it printed, without the echo of its script. */
  output: string;
  outcome: "passed" | "failed" | "annotated" | "unknown";
  /** The lines that say that it failed, if there are any. */
  ending: string;
}

const patterns = new Map<StepMarks, RegExp>();

/**
 * The steps to search for the failure, the likeliest first. These are the ones that failed, or in a log that ends
 * early, the last ones. A text with no steps gives `undefined`, and a job that passed gives none.
 */
export function findSuspectSteps(text: string): Step[] | undefined {
  if (!ANY_SYSTEM.test(text)) return undefined;
  let suspects: Step[] | undefined;
  for (const system of CI_SYSTEMS) {
    const outer = suspects ?? [{ output: text, outcome: "unknown", ending: "" }];
    if (!outer.some(({ output }) => system.identifier.test(output))) continue;
    const inner = outer.map((step) => findInnerSteps(step, system));
    if (inner.some(Boolean)) suspects = outer.flatMap((step, index) => inner[index] ?? step).slice(0, MAX_STEPS);
  }
  return suspects;
}

/** The steps of one system inside a step of another, or inside the whole log. */
function findInnerSteps(outer: Step, system: StepMarks): Step[] | undefined {
  const marks = system.identifier.test(outer.output) ? findSystemMarks(system, outer.output) : [];
  if (marks.length === 0) return undefined;
  const steps = splitAtMarks(outer.output, marks);
  const withOutcome = (outcome: Step["outcome"]): Step[] => steps.filter((step) => step.outcome === outcome);
  if (outer.outcome !== "unknown") return withOutcome("failed").length > 0 ? withOutcome("failed") : undefined;
  const failed = [withOutcome("failed"), withOutcome("annotated")].find((some) => some.length > 0);
  if (failed) return system.stopsAtFailure ? failed.reverse() : failed;
  const lastPassed = steps.findLastIndex(({ outcome }) => outcome === "passed");
  const unfinished = steps.slice(lastPassed + 1).filter(({ output }) => output.trim() !== "");
  return system.stopsAtFailure ? steps.slice(-1) : unfinished.reverse();
}

function splitAtMarks(text: string, marks: readonly Mark[]): Step[] {
  const steps: Step[] = [];
  let [from, isCleanup, isAnnotated] = [0, false, false];
  const close = (end: number): void => {
    const output = text.slice(from, end);
    const isFirstError = isAnnotated && steps.every(({ outcome }) => outcome === "unknown");
    if (!isCleanup || isFirstError) steps.push({ output, outcome: isAnnotated ? "annotated" : "unknown", ending: "" });
  };
  for (const { kind, start, end } of marks) {
    if (kind === "annotation") {
      isAnnotated = true;
      continue;
    }
    close(start);
    const last = steps.at(-1);
    if (last && (kind === "passed" || kind === "failed") && last.outcome !== "failed")
      [last.outcome, last.ending] = [kind, text.slice(start, end).trimEnd()];
    // The commands of a cleanup are echoed like any others, so it lasts until the job's outcome or the next job.
    isCleanup = kind === "cleanup" || (isCleanup && kind === "start" && /\$ /.test(text.slice(start, end)));
    [from, isAnnotated] = [end, false];
  }
  close(text.length);
  return steps;
}

/** Without the lines of the steps of a BuildKit build that passed. */
export function dropPassedBuildSteps(text: string): string {
  const passed = new Set(/#\d+ ERROR/.test(text) ? text.match(BUILDKIT_PASSED) : []);
  if (passed.size === 0) return text;
  // An earlier build in the same log may have used the number of the step that failed.
  for (const [, step = ""] of text.matchAll(/#(\d+) ERROR/g)) passed.delete(step);
  return text
    .split("\n")
    .filter((line) => !passed.has(BUILDKIT_LINE.exec(line)?.groups?.step ?? ""))
    .join("\n");
}

/** The marks in a part of a log, of the first system that has any there. */
export function findMarks(text: string): Mark[] {
  for (const system of CI_SYSTEMS) {
    const marks = system.identifier.test(text) ? findSystemMarks(system, text) : [];
    if (marks.length > 0) return marks;
  }
  return [];
}

export function mayHaveMarks(text: string): boolean {
  return ANY_SYSTEM.test(text);
}

function findSystemMarks(system: StepMarks, text: string): Mark[] {
  const pattern = compile(system);
  const marks: Mark[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const { groups, index } = match;
    const start = text.lastIndexOf("\n", index) + 1;
    const end = text.indexOf("\n", pattern.lastIndex) + 1 || text.length;
    marks.push({ kind: KINDS.find((kind) => groups?.[kind] !== undefined) ?? "start", start, end });
    pattern.lastIndex = end;
  }
  return marks;
}

function compile(system: StepMarks): RegExp {
  const pattern =
    patterns.get(system) ??
    new RegExp(KINDS.flatMap((kind) => (system[kind] ? `(?<${kind}>${system[kind].source})` : [])).join("|"), "gm");
  patterns.set(system, pattern);
  return pattern;
}
