import type { Call } from "./failing-run.ts";
import type { Candidate, Evidence } from "./ranking.ts";
import { decodeSiteLine } from "./site.ts";
import { CALLED } from "./spectrum.ts";
import type { WordMatcher } from "./word-matcher.ts";

export interface RankingContext extends Evidence {
  wordMatcher: WordMatcher;
  /** When each of the project's calls ended, latest first. */
  ends: number[];
}

interface Signal {
  /** What a measure of 1 adds to the logarithm of a function's odds of being the one that the fix changes. */
  weight: number;
  /** From 0 to about 1. */
  measure(candidate: Candidate, context: RankingContext): number | boolean;
}

/** The weights were fitted to real bugs, as docs/benchmarks.md tells. Those bugs have no history, so the last two were set. */
export const SIGNALS: Record<string, Signal> = {
  ochiai: {
    weight: 1.8,
    measure: ({ func, sites }, { spectrum }) =>
      Math.max(...[CALLED, ...sites].map((site) => spectrum.score(func, site))),
  },
  rareInPassingTests: {
    weight: 2.4,
    measure({ func, sites }, { spectrum }) {
      const fewest = Math.min(...[CALLED, ...sites].map((site) => spectrum.countPassing(func, site)));
      return 1 - Math.log1p(fewest) / Math.log(spectrum.passingCount + 2);
    },
  },
  inEveryFailure: {
    weight: 0.6,
    measure: ({ func }, { spectrum }) => spectrum.countFailing(func, CALLED) / spectrum.failingCount,
  },
  inFailingStatement: { weight: 0.8, measure: ({ relevance }) => relevance },
  ranLate: {
    weight: 1.2,
    measure({ calls }, { ends }) {
      const lastEnd = Math.max(0, ...calls.map(({ end }) => end ?? Number.POSITIVE_INFINITY));
      const later = ends.findIndex((end) => end <= lastEnd);
      return later < 0 ? 0 : 1 - Math.log1p(later) / Math.log(ends.length + 1);
    },
  },
  ranManyLines: {
    weight: 1.2,
    measure: ({ sites }) => Math.min(Math.log1p(new Set(sites.map(decodeSiteLine)).size) / 2.5, 1),
  },
  madeWrongValue: {
    weight: 1.4,
    measure: ({ func }, { checked }) => checked?.isWrong === true && checked.made?.call.func === func,
  },
  heldCheckedValue: { weight: 1, measure: heldCheckedValue },
  threw: { weight: 1.2, measure: ({ calls }) => calls.some(startedThrow) },
  nearThrow: {
    weight: 0.6,
    measure({ func }, { run }) {
      const index = run.stack.findIndex((call) => call.func === func);
      return index < 0 ? 0 : 1 / (1 + index);
    },
  },
  codeLikeTestName: { weight: 3, measure: ({ func }, { wordMatcher }) => wordMatcher.matchBody(func) },
  nameLikeTestName: { weight: 2.4, measure: ({ func }, { wordMatcher }) => wordMatcher.matchName(func) },
  codeLikeMessage: { weight: 1, measure: ({ func }, { wordMatcher }) => wordMatcher.matchMessage(func) },
  fileLikeTestFile: { weight: 1.9, measure: ({ func }, { wordMatcher }) => wordMatcher.matchFile(func) },
  pathLikeTestPath: { weight: 0.7, measure: ({ func }, { wordMatcher }) => wordMatcher.matchPath(func) },
  uncommitted: {
    weight: 3,
    measure: (candidate, context) => !context.changes.isCommitted && ranChangedLine(candidate, context),
  },
  inLastCommit: {
    weight: 1.5,
    measure: (candidate, context) => context.changes.isCommitted && ranChangedLine(candidate, context),
  },
};

export function heldCheckedValue({ func }: Candidate, { checked }: Evidence): boolean {
  return checked?.uses.some(({ call, kind }) => call.func === func && kind !== "passed") ?? false;
}

export function startedThrow({ threw, children }: Call): boolean {
  return threw !== undefined && !children.some((child) => child.threw);
}

export function ranChangedLine({ func, sites }: Candidate, { changes }: Evidence): boolean {
  return sites.some((site) => changes.lines.get(func.path)?.has(decodeSiteLine(site)));
}
