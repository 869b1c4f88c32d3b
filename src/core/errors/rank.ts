import { type Candidate, type ErrorSign, isDoubtful, isRelay, type LineSigns } from "./candidates.ts";
import { failsOnWarnings } from "./fallback/generic.ts";
import type { Finding } from "./formats/format.ts";
import { WEAKNESSES } from "./weakness.ts";

/** One scale for what a format read and for a line that only looks like an error. */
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
/** Any detail is better than a finding that says nothing of its own. */
const WEAK_SHARE = 0.4;
/** A test's name is still the best pointer when its runner tells no more. */
const WEAK_TEST = 58;
/** A failure whose values are cut off loses only to one that is told in full. */
const ABBREVIATED_TEST = 84;
/** A linter fails on its warnings, so one that only a summary follows is the cause. */
const LAST_WARNING = 20;
/** So is the first one of a run that ends by counting them. */
const COUNTED_WARNING = 33;
/** After a crash, a doubtful line is more likely to be normal output. */
const CRASH = 45;
/** A script's exception about its child's exit loses to whatever the child said. */
const RELAY = 30;

/** A line that shows the program at work counts as this many other lines of output. */
const PROGRESS_WEIGHT = 4;
const PASSED_TEST_WEIGHT = 500;
const SOME_FAILED = /\b[1-9]\d* (?:\w+ )?(?:fail|errors?\b)|\b(?:fail\w*|errors)\W{1,6}[1-9]/i;
/** Errors with no more output than this between them are one report, and the first of them is the cause. */
const MAX_GAP = 7;
/** Targets that are built side by side print in between. */
const MAX_GAP_IN_A_BUILD = 60;

/**
 * A program that goes on printing has survived an error. So an error loses a share of its strength each time that the
 * output after its report doubles, beyond a `grace` that leaves room for advice and totals.
 */
const DECAY = {
  sure: { grace: 14, share: 0.1, limit: 0.5 },
  doubtful: { grace: 1, share: 0.06, limit: 0.5 },
  /** A build goes on with its other targets. */
  diagnostic: { grace: 14, share: 0.1, limit: 0.3 },
  /** Runners go on to the next test. */
  test: { grace: 50, share: 0.03, limit: 0.15 },
};

export interface Ranked extends Candidate {
  score: number;
  isFailure: boolean;
}

interface Scored extends Candidate {
  score: number;
  /** How much output followed the report that it is part of. */
  after: number;
}

/** The candidates that are worth telling, the cause first. */
export function rank(candidates: readonly Candidate[], lines: readonly string[], signs: LineSigns): Ranked[] {
  const output = measureOutput(lines, signs, weighPassedTest(candidates, lines));
  const sorted = score(candidates, asFirstPrinted(candidates, lines, output), failsOnWarnings(lines)).sort(
    (a, b) => b.score - a.score,
  );
  const [cause] = sorted;
  if (!cause) return [];
  return sorted
    .filter((each) => each === cause || isWorthTelling(each, cause))
    .map((each) => ({ ...each, isFailure: each === cause || failsWith(each, cause) }));
}

/** An error among passing tests was logged by one of them, unless some test failed and nothing else says which. */
function weighPassedTest(candidates: readonly Candidate[], lines: readonly string[]): number {
  const isNamed = candidates.some(({ finding }) => finding.kind === "test");
  const isCounted = candidates.some(({ passage }) => SOME_FAILED.test(lines[passage.at] ?? ""));
  return isCounted && !isNamed ? PROGRESS_WEIGHT : PASSED_TEST_WEIGHT;
}

/** For each line, how much output that is no part of any error came after it. */
function measureOutput(lines: readonly string[], signs: LineSigns, passedTest: number): number[] {
  const weights: Partial<Record<string, number>> = { progress: PROGRESS_WEIGHT, "passed test": passedTest };
  const after = signs.map(() => 0);
  for (let at = signs.length - 1; at > 0; at--) {
    const isOutput = signs[at] === undefined && /^\S.*[A-Za-z]/.test(lines[at] ?? "");
    after[at - 1] = (after[at] ?? 0) + (weights[signs[at] ?? "read"] ?? Number(isOutput));
  }
  return after;
}

/** A doubtful line that is printed again and again has been survived for as long as its first copy. */
function asFirstPrinted(candidates: readonly Candidate[], lines: readonly string[], outputAfter: number[]): number[] {
  const first = new Map<string | undefined, number>();
  const adjusted = [...outputAfter];
  for (const { sign, passage } of candidates) {
    if (!isDoubtful(sign)) continue;
    const { at } = passage;
    adjusted[at] = first.get(lines[at]) ?? outputAfter[at] ?? 0;
    first.set(lines[at], adjusted[at]);
  }
  return adjusted;
}

function score(candidates: readonly Candidate[], outputAfter: readonly number[], isLinted: boolean): Scored[] {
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
  return finding.kind === "error" && isRelay(candidate) ? Math.min(strength, RELAY) : strength;
}

/** A line that only looks like an error is told when it is like the cause, since it may be part of another report. */
function isWorthTelling(other: Candidate, cause: Candidate): boolean {
  if (other.sign === undefined) return true;
  const isSure = STRENGTH[other.sign] >= STRENGTH.place;
  return isSure && other.sign === cause.sign && (!other.weakness || cause.weakness !== undefined);
}

/** Every failed test fails a run, and so does every error of the report that holds the cause. */
function failsWith({ finding, after }: Scored, cause: Scored): boolean {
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
