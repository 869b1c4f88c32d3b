import type { Changes } from "./changes.ts";
import type { CheckedValue } from "./checked-value.ts";
import { type Call, type FailingRun, isRelevant, type Role } from "./failing-run.ts";
import type { Func, Recording } from "./recording.ts";
import type { RecordedSources } from "./sources.ts";
import { identifyFunction, type Spectrum } from "./spectrum.ts";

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

export function listCandidates({ statements, calls }: FailingRun): Candidate[] {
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
