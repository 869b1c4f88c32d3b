import * as z from "zod";
import { scoreLikeness } from "../../src/core/errors/likeness.ts";
import { recognise } from "../../src/core/errors/recognise.ts";
import { isWeak } from "../../src/core/errors/signature/sign.ts";
import { isSameTest, toErrorKey } from "../../src/core/memory/error-key.ts";
import { readJsonLines } from "./corpus.ts";

export const TUNED_RUNS = "test/fixtures/variants/tuned.jsonl.br";
/** Not to be tuned on. Its README says how far it has been. */
export const HELD_OUT_RUNS = "test/fixtures/variants/held-out.jsonl.br";

/** One run of a `test` that fails by one of its bugs. The `base` variant is the runner's default output. */
const Run = z.object({ test: z.string(), bug: z.number(), variant: z.string(), text: z.string() });
export type Run = z.infer<typeof Run>;

export const KINDS = ["reporter or flag", "wrapped by a log", "cut"] as const;
type Kind = (typeof KINDS)[number];
type Edit = (lines: string[]) => string[];
type Key = ReturnType<typeof toErrorKey>;

export interface Outcome extends Run {
  kind: Kind;
  /** How the variant is answered when memory holds its bug's default output. */
  answer: "same" | "similar" | "none";
  /** The variants of the test's other bug that it would be taken for, had memory stored them. */
  mistakenFor: string[];
  /** Both bugs give the very same default report of this failure, so that no rule could tell them apart. */
  isIndistinct: boolean;
}

const DURATION = /duration_ms:? [\d.]+| in [\d.]+s\b/g;

const prefixed =
  (prefix: (at: number) => string): Edit =>
  (lines) =>
    lines.map((line, at) => prefix(at) + line);

const WRAPS: Record<string, Edit> = {
  CRLF: (lines) => lines.map((line) => `${line}\r`),
  turbo: prefixed(() => "@acme/shop:test: "),
  "docker compose": prefixed(() => "tests-1  | "),
  "gh run view": prefixed((at) => `test (20)\tRun tests\t2026-03-04T09:14:10.${1_000_000 + at}Z `),
  "unknown prefix": prefixed((at) => `ci-agent<7> +${at}ms INFO » `),
};

const CUTS: Record<string, Edit> = {
  "tail -10": (lines) => lines.slice(-10),
  "tail -20": (lines) => lines.slice(-20),
  "tail -30": (lines) => lines.slice(-30),
  "head -20": (lines) => lines.slice(0, 20),
  "head -30": (lines) => lines.slice(0, 30),
  "grep -A 10": (lines) => grep(lines, /FAIL|●|✖|not ok|failing/, 10),
  grep: (lines) => grep(lines, /FAIL|●|✖|not ok|Error|^E /, 0),
};

export function loadRuns(path: string): Run[] {
  return readJsonLines(Run, path);
}

/** Looks up each recorded variant, and each wrapping and cut of a default output. */
export function scoreVariants(runs: readonly Run[]): Outcome[] {
  return [...new Set(runs.map(({ test }) => test))].flatMap((test) => {
    const variants = runs.filter((run) => run.test === test).flatMap(withEdits);
    const keyed = variants.map((run) => ({ ...run, keys: readKeys(run) }));
    const stored = keyed.flatMap(({ variant, keys }) => (variant === "base" ? keys : []));
    const twins = stored.filter((one) => stored.some((other) => other !== one && other.report === one.report));
    return keyed.flatMap(({ keys: [key], ...run }): Outcome[] => {
      const base = keyed.find(({ bug, variant }) => bug === run.bug && variant === "base");
      if (!key || !base || run.variant === "base") return [];
      const others = keyed.filter((other) => other.bug !== run.bug && other.keys.some((it) => isSameError(key, it)));
      const mistakenFor = others.map(({ variant }) => variant);
      const isIndistinct = twins.some((twin) => isSameError(key, twin));
      return [{ ...run, answer: answer(key, base.keys), mistakenFor, isIndistinct }];
    });
  });
}

function withEdits(run: Run): (Run & { kind: Kind })[] {
  const lines = run.text.replace(/\n$/, "").split("\n");
  // An edit that changes nothing is not a variant.
  const apply = (edits: Record<string, Edit>, kind: Kind): (Run & { kind: Kind })[] =>
    Object.entries(edits)
      .map(([variant, edit]) => ({ ...run, kind, variant, text: `${edit(lines).join("\n")}\n` }))
      .filter(({ text }) => text !== run.text);
  const carets: Edit = (all) => all.map((line) => line.replaceAll("\x1b", "^["));
  return [
    { ...run, kind: "reporter or flag" },
    ...(run.variant === "base" ? [...apply(WRAPS, "wrapped by a log"), ...apply(CUTS, "cut")] : []),
    ...(run.variant.includes("colour") ? apply({ [`${run.variant}, as ^[`]: carets }, "wrapped by a log") : []),
  ];
}

/** Memory learns every failure of a run, and stores each one's excerpt. */
function readKeys({ variant, text }: Run): (Key & { report: string })[] {
  const failures = recognise(text).errors.filter(({ isFailure }, at) => isFailure || at === 0);
  return failures.map((error) => ({
    ...toErrorKey(variant === "base" ? recognise(error.excerpt).errors[0] : error),
    report: error.excerpt.replace(DURATION, ""),
  }));
}

function answer(asked: Key, stored: readonly Key[]): Outcome["answer"] {
  if (stored.some((each) => isSameError(asked, each))) return "same";
  return stored.some(({ gist }) => scoreLikeness(asked.gist, gist) > 0) ? "similar" : "none";
}

export function isSameError(a: Key, b: Key): boolean {
  return (a.signature === b.signature && !isWeak(a.signature)) || isSameTest(a, b);
}

function grep(lines: readonly string[], pattern: RegExp, after: number): string[] {
  return lines.filter((_, at) => lines.slice(Math.max(0, at - after), at + 1).some((line) => pattern.test(line)));
}
