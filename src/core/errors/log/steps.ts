import { joinPatterns } from "../../patterns.ts";

/** How a CI system or a build tool marks its steps in a log. The patterns meet lines that still have their prefixes. */
interface StepMarks {
  name: string;
  /** Text that is found only in this system's logs. */
  identifier: RegExp;
  /** Opens a step. It takes in the echo of the step's script, which is not output. */
  start: RegExp;
  /** Opens what runs after the work, whether that passed or failed. A `failed` mark refers to the step before it. */
  cleanup?: RegExp;
  /** Closes a step that passed. */
  passed?: RegExp;
  /** Closes a step that failed. */
  failed: RegExp;
  /** Reports an error. In a log with no `failed` mark, its step is the one that failed. */
  annotation?: RegExp;
  /** A failure ends the job unless it was allowed, so of several steps that failed the last one counts. */
  stopsAtFailure?: boolean;
}

/** Travis quotes the command, which may have several lines. */
const matchTravisEnd = (ending: string): RegExp =>
  new RegExp(String.raw`^.{0,40}The command (?:(?!.*(?:exited with|" failed|travis_time)).*\n){0,200}.*${ending}`);

/** The outer ones first, since a Docker build can be one step of a CI job. */
const CI_SYSTEMS: readonly StepMarks[] = [
  {
    name: "Azure Pipelines",
    identifier: /##\[section\]|##\[error\][\w.]{1,20} exited with code/,
    start: /##\[section\]Starting: (?:.*\n(?:(?!.*##\[|\[… ).*\n){0,100}?.*= Starting Command Output =)?/,
    cleanup: /##\[section\]Finishing: /,
    failed: /##\[error\][\w.]{1,20} exited with code/,
    annotation: /##\[error\]/,
    stopsAtFailure: true,
  },
  {
    name: "GitHub Actions",
    identifier: /##\[(?:group|error)\]|Process completed with exit code|Current runner version: /,
    start:
      /##\[group\]Run (?:.*\n(?:(?!.*##\[|\[… ).*\n){0,400}.*##\[endgroup\])?|^Run .*\n(?: {2}.*\n){0,200}? {2}shell: |Current runner version: /,
    cleanup: /Post job cleanup\.|Cleaning up orphan processes/,
    failed: /(?:##\[error\])?Process completed with exit code [1-9-]/,
    annotation: /##\[error\]/,
    stopsAtFailure: true,
  },
  {
    name: "Travis CI",
    identifier: /travis_(?:time|fold):|" (?:failed and )?exited with \d/,
    start: /travis_time:start:\w{1,40}\n\$ /,
    cleanup: /travis_fold:start:(?:after_(?:script|failure|success)|before_cache|cache\.2)|Done\. Your build exited/,
    passed: matchTravisEnd(String.raw` exited with 0\.$`),
    failed: matchTravisEnd(String.raw`" (?:failed and )?exited with [1-9]\d{0,2}(?:\.$| during )`),
  },
  {
    name: "GitLab CI",
    identifier: /section_start:\d|Running with gitlab-runner|ERROR: Job failed/,
    start: /section_start:\d+:(?:prepare|get_sources|restore|download|step_)|Executing "step_|(?:^|\d[OE]\+? ?)\$ /,
    cleanup:
      /section_start:\d+:(?:after_script|upload_|archive_|cleanup_)|Running after[_ ]script|Uploading artifacts for failed job|Cleaning up (?:project directory|file based)/,
    failed: /ERROR: Job failed: (?:exit (?:code|status)|command terminated)/,
  },
  {
    name: "Jenkins",
    identifier: /\[Pipeline\] |marked build as failure/,
    start: /\[Pipeline\] (?:sh|bat|powershell)$|^\[.{1,80}\] \$ /,
    cleanup: /\[Pipeline\] (?:\{ \(Declarative: Post Actions\)|End of Pipeline)/,
    failed: /ERROR: script returned exit code|Build step '.{1,80}' marked build as failure/,
  },
  {
    name: "CircleCI",
    identifier: /Exited with code (?:exit status )?[1-9]/,
    start: /^#!\/bin\/(?:ba)?sh .{0,20}-eo pipefail/,
    failed: /^Exited with code (?:exit status )?[1-9]/,
  },
  {
    name: "Buildkite",
    identifier: /The command exited with status [1-9]/,
    start: /^~~~ /,
    failed: /Error: The command exited with status [1-9]/,
  },
  {
    name: "Docker's classic builder",
    identifier: /' returned a non-zero code/,
    start: /^.{0,40}Step \d+(?:\/\d+)? : /,
    failed: /^.{0,80}The command '.*' returned a non-zero code/,
  },
];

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
    const inner = outer.map((step) => findInnerSteps(step, system));
    if (inner.some(Boolean)) suspects = outer.flatMap((step, index) => inner[index] ?? step).slice(0, MAX_STEPS);
  }
  return suspects;
}

/** The steps of one system inside a step of another, or inside the whole log. */
function findInnerSteps(outer: Step, system: StepMarks): Step[] | undefined {
  const marks = findSystemMarks(system, outer.output);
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
    const marks = findSystemMarks(system, text);
    if (marks.length > 0) return marks;
  }
  return [];
}

export function mayHaveMarks(text: string): boolean {
  return ANY_SYSTEM.test(text);
}

function findSystemMarks(system: StepMarks, text: string): Mark[] {
  if (!system.identifier.test(text)) return [];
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
