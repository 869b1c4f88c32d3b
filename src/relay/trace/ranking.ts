import { type Call, type FailingRun, findLine, isRelevant, type Role } from "./failing-run.ts";
import type { CheckedValue } from "./origin.ts";
import type { Func, Recording } from "./record.ts";
import { type RankingContext, SIGNALS } from "./signals.ts";
import { decodeSiteKind, decodeSiteLine } from "./site.ts";
import type { Changes, RecordedSources } from "./sources.ts";
import { CALLED, identifyFunction, type Spectrum } from "./spectrum.ts";
import { WordMatcher } from "./word-matcher.ts";

const RELEVANCE: Record<Role, number> = { failing: 1, leading: 0.8, setup: 0.6, earlier: 0.15, checked: 0 };

/** All that is known of one failure. Every answer about a trace is made from it. */
export interface Evidence {
  recording: Recording;
  run: FailingRun;
  /** `run`, and then those of the other tests that failed. */
  runs: FailingRun[];
  spectrum: Spectrum;
  checked: CheckedValue | undefined;
  sources: RecordedSources;
  changes: Changes;
}

/** A function that the failing test ran. */
export interface Candidate {
  func: Func;
  /** From 1 if the failing statement ran it, to 0 if only an assertion that passed did. */
  relevance: number;
  /** Its calls and the sites that they ran. If it ran in statements relevant to the failure, only those count. */
  calls: Call[];
  sites: number[];
}

export interface Ranked extends Candidate {
  /** Its estimated probability of being the faulty function. All candidates' shares add up to 1. */
  share: number;
  /** Its most suspect site, and a call that ran it. */
  site: number | undefined;
  line: number;
  call: Call | undefined;
  /** The words of the test's name that it has too. */
  sharedWords: string[];
}

/** Every function that the failing test ran, the most suspect first. */
export function rankFunctions(evidence: Evidence): Ranked[] {
  const candidates = listCandidates(evidence.run);
  const own = evidence.run.calls.filter(({ func }) => !func.isTest);
  const ends = own.map(({ end }) => end ?? Number.MAX_SAFE_INTEGER).sort((a, b) => b - a);
  const context: RankingContext = { ...evidence, wordMatcher: new WordMatcher(evidence, candidates), ends };
  const signals = Object.values(SIGNALS);
  const score = (candidate: Candidate): number =>
    signals.reduce((sum, { weight, measure }) => sum + weight * Number(measure(candidate, context)), 0);
  const odds = candidates.map((candidate) => Math.exp(score(candidate)));
  const total = odds.reduce((sum, each) => sum + each, 0);
  const ranked = candidates.map((candidate, index) => ({
    ...candidate,
    ...findSuspectLine(candidate, context),
    share: (odds[index] ?? 0) / total,
    sharedWords: context.wordMatcher.listShared(candidate.func),
  }));
  return ranked.sort((a, b) => b.share - a.share);
}

/** The function's most suspect line: the one that threw, or else the one with the highest score. */
function findSuspectLine(candidate: Candidate, context: RankingContext): Pick<Ranked, "site" | "line" | "call"> {
  const { func, sites, calls } = candidate;
  const { run, spectrum, sources, changes, checked, wordMatcher } = context;
  const onStack = run.stack.find((call) => call.func === func);
  const made = checked?.made?.call.func === func ? checked.made : undefined;
  const fewest = Math.min(...sites.map((site) => spectrum.countPassing(func, site)));
  const isRarelyPassed = fewest < spectrum.countPassing(func, CALLED);
  const scoreSite = (site: number): number => {
    const line = decodeSiteLine(site);
    return (
      (onStack && findLine(onStack) === line ? (onStack === run.stack[0] ? 4 : 1.5) : 0) +
      (changes.lines.get(func.path)?.has(line) ? 2.5 : 0) +
      (isRarelyPassed && spectrum.countPassing(func, site) === fewest ? (fewest === 0 ? 2 : 1) : 0) +
      (made?.line === line ? 0.8 : 0) +
      Math.min(wordMatcher.countTitleWords(sources.readLines(func.path)?.[line - 1] ?? ""), 2) * 0.3 +
      (decodeSiteKind(site) === "statement" ? 0 : 0.1)
    );
  };
  const scores = sites.map(scoreSite);
  const best = Math.max(...scores);
  // For a branch that only the failing test takes, its first line is best. With no evidence, the last line is used.
  const site = sites[best >= 1 ? scores.indexOf(best) : scores.lastIndexOf(best)];
  const line = site === undefined ? (onStack ? findLine(onStack) : func.line) : decodeSiteLine(site);
  const ranIt = calls.filter(({ steps }) => steps.some((step) => step.site === site));
  const preferred = [onStack, made?.call].find((call) => call && ranIt.includes(call));
  const nearest = ranIt.find(({ statement }) => statement === ranIt.at(-1)?.statement);
  return { site, line, call: preferred ?? nearest ?? onStack ?? calls.at(-1) };
}

function listCandidates({ statements, calls }: FailingRun): Candidate[] {
  const all = new Map<string, Candidate>();
  for (const statement of statements.toSorted((a, b) => RELEVANCE[b.role] - RELEVANCE[a.role])) {
    for (const [func, { sites }] of statement.coverage) {
      const known = all.get(identifyFunction(func));
      if (!known) all.set(identifyFunction(func), { func, relevance: RELEVANCE[statement.role], calls: [], sites });
      else if (isRelevant(statement) || known.relevance < RELEVANCE.setup)
        known.sites = [...new Set([...known.sites, ...sites])];
    }
  }
  for (const call of calls) {
    const candidate = all.get(identifyFunction(call.func));
    if (candidate && (isRelevant(call.statement) || candidate.relevance < RELEVANCE.setup)) candidate.calls.push(call);
  }
  return [...all.values()];
}
