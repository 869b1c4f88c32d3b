import { type Candidate, type ErrorSign, isWeakSign, type LineSigns, reportsOnlyChildFailure } from "./candidates.ts";
import { failsOnWarnings } from "./fallback/generic.ts";
import type { Finding } from "./formats/format.ts";
import { WEAKNESSES } from "./weakness.ts";

/** Base scores, on one scale for the findings of formats and for lines that only look like errors. */
const STRENGTH: Record<Finding["kind"] | ErrorSign, number> = {
  test: 100,
  "failed test": 75,
  error: 70,
  label: 60,
  place: 55,
  symptom: 48,
  complaint: 42,
  mention: 38,
  summary: 30,
  warning: 5,
};
/** A weak finding keeps only this share of its score, so that any error with details ranks above it. */
const WEAK_SHARE = 0.4;
/** The score of a failed test of which only the name is known. */
const WEAK_TEST = 58;
/** The score of a failed test whose values are cut off. Only a complete test failure ranks higher. */
const ABBREVIATED_TEST = 84;
/** A linter can fail on warnings, so a warning followed only by a summary may be the cause. */
const LAST_WARNING = 20;
/** The score of a warning in a run that ends by counting its warnings. */
const COUNTED_WARNING = 33;
/** A crash with no location still ranks above a line with a weak sign, which is likely to be normal output. */
const CRASH = 45;
/** A script's error that only reports its child's exit ranks below the child's own error. */
const CHILD_FAILURE = 30;

/** A line that shows the program at work counts as this many other lines of output. */
const PROGRESS_WEIGHT = 4;
const PASSED_TEST_WEIGHT = 500;
const SOME_FAILED = /\b[1-9]\d* (?:\w+ )?(?:fail|errors?\b)|\b(?:fail\w*|errors)\W{1,6}[1-9]/i;
/** Errors with no more output than this between them are one report, and the first of them is the cause. */
const MAX_GAP = 7;
/** Targets that are built side by side print in between. */
const MAX_GAP_IN_A_BUILD = 60;

/**
 * An error that much output follows was probably not fatal. So it loses `share` of its score, up to `limit`, each time
 * that output doubles. The first `grace` lines are free, which leaves room for advice and totals.
 */
const DECAY = {
  sure: { grace: 14, share: 0.1, limit: 0.5 },
  doubtful: { grace: 1, share: 0.06, limit: 0.5 },
  /** A build goes on with its other targets. */
  diagnostic: { grace: 14, share: 0.1, limit: 0.3 },
  /** Runners go on to the next test. */
  test: { grace: 50, share: 0.03, limit: 0.15 },
};

export interface RankedCandidate extends Candidate {
  score: number;
  isFailure: boolean;
}

interface ScoredCandidate extends Candidate {
  score: number;
  /** How much output followed the report that it is part of. */
  after: number;
}

/** The candidates worth reporting, the cause first. */
export function rank(candidates: readonly Candidate[], lines: readonly string[], signs: LineSigns): RankedCandidate[] {
  const output = measureOutput(lines, signs, weighPassedTest(candidates, lines));
  const outputAfter = measureFromFirstCopy(candidates, lines, output);
  const sorted = score(candidates, outputAfter, failsOnWarnings(lines)).sort((a, b) => b.score - a.score);
  const [cause] = sorted;
  if (!cause) return [];
  return sorted
    .filter((each) => each === cause || isWorthReporting(each, cause))
    .map((each) => ({ ...each, isFailure: each === cause || alsoFailsRun(each, cause) }));
}

/**
 * How many lines of output a passed test counts as. An error followed by passing tests was probably only logged by one,
 * unless the totals show a failure and no failed test is named.
 */
function weighPassedTest(candidates: readonly Candidate[], lines: readonly string[]): number {
  const isNamed = candidates.some(({ finding }) => finding.kind === "test");
  const isCounted = candidates.some(({ passage }) => SOME_FAILED.test(lines[passage.at] ?? ""));
  return isCounted && !isNamed ? PROGRESS_WEIGHT : PASSED_TEST_WEIGHT;
}

/** For each line, the amount of normal output that follows it. */
function measureOutput(lines: readonly string[], signs: LineSigns, passedTest: number): number[] {
  const weights: Partial<Record<string, number>> = { progress: PROGRESS_WEIGHT, "passed test": passedTest };
  const after = signs.map(() => 0);
  for (let at = signs.length - 1; at > 0; at--) {
    const isOutput = signs[at] === undefined && /^\S.*[A-Za-z]/.test(lines[at] ?? "");
    after[at - 1] = (after[at] ?? 0) + (weights[signs[at] ?? "read"] ?? Number(isOutput));
  }
  return after;
}

/** When a line with a weak sign is repeated, every copy counts the output that followed the first one. */
function measureFromFirstCopy(
  candidates: readonly Candidate[],
  lines: readonly string[],
  outputAfter: number[],
): number[] {
  const first = new Map<string | undefined, number>();
  const adjusted = [...outputAfter];
  for (const { sign, passage } of candidates) {
    if (!isWeakSign(sign)) continue;
    const { at } = passage;
    adjusted[at] = first.get(lines[at]) ?? outputAfter[at] ?? 0;
    first.set(lines[at], adjusted[at]);
  }
  return adjusted;
}

function score(candidates: readonly Candidate[], outputAfter: readonly number[], isLinted: boolean): ScoredCandidate[] {
  let next: { own: number; after: number; kind: string } | undefined;
  const scored = candidates.toReversed().map((candidate) => {
    const own = outputAfter[candidate.passage.at] ?? 0;
    if (isLinted && candidate.finding.kind === "warning") return { ...candidate, after: own, score: COUNTED_WARNING };
    const strength = candidate.finding.kind === "warning" && own === 0 ? LAST_WARNING : rateStrength(candidate);
    const isSure = strength >= STRENGTH.symptom;
    const kind = isSure ? classify(candidate.finding) : "doubtful";
    const gap = kind === "diagnostic" && next?.kind === kind ? MAX_GAP_IN_A_BUILD : MAX_GAP;
    const after = isSure && next && own - next.own <= gap ? next.after : own;
    if (isSure) next = { own, after, kind };
    const { grace, share, limit } = DECAY[kind];
    const loss = Math.min(limit, share * Math.log2(Math.max(1, after / grace)));
    return { ...candidate, after, score: strength * (1 - loss) };
  });
  // The first failed test leads, however many ran after it.
  const bestOfKind = new Map<number, number>();
  for (const each of scored) {
    if (each.finding.kind !== "test") continue;
    each.score = Math.max(each.score, bestOfKind.get(rateStrength(each)) ?? 0);
    bestOfKind.set(rateStrength(each), each.score);
  }
  return scored.reverse();
}

function rateStrength(candidate: Candidate): number {
  const { finding, sign, weakness } = candidate;
  const strength = STRENGTH[sign ?? finding.kind];
  if (weakness === WEAKNESSES.crash) return Math.min(strength, CRASH);
  if (weakness === WEAKNESSES.abbreviated && finding.kind === "test") return ABBREVIATED_TEST;
  if (weakness) return finding.testName && finding.kind === "test" ? WEAK_TEST : strength * WEAK_SHARE;
  return finding.kind === "error" && reportsOnlyChildFailure(candidate) ? Math.min(strength, CHILD_FAILURE) : strength;
}

/** A line that no format read is reported only if it has the same strong sign as the cause. */
function isWorthReporting(other: Candidate, cause: Candidate): boolean {
  if (other.sign === undefined) return true;
  const isSure = STRENGTH[other.sign] >= STRENGTH.place;
  return isSure && other.sign === cause.sign && (!other.weakness || cause.weakness !== undefined);
}

/** Every failed test fails a run, and so does every error of the report that holds the cause. */
function alsoFailsRun({ finding, after }: ScoredCandidate, cause: ScoredCandidate): boolean {
  if (finding.kind !== cause.finding.kind || finding.kind === "warning") return false;
  const isOfTheBuild = classify(finding) === "diagnostic" && classify(cause.finding) === "diagnostic";
  return finding.kind === "test" || isOfTheBuild || after === cause.after;
}

/** A compiler's or a linter's diagnostic has one exact place, and no stack. */
function classify({ kind, isBuild, chain: [{ frames }] }: Finding): "test" | "diagnostic" | "sure" {
  if (kind === "test") return kind;
  const isExact = frames.length === 1 && frames[0]?.column !== undefined && frames[0].function === undefined;
  return isBuild || isExact ? "diagnostic" : "sure";
}
