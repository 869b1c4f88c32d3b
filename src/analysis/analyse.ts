import type { FoundFix } from "../core/memory/fit.ts";
import { fitRecall, type Recall } from "../core/memory/lookup.ts";
import { type Triage, triage } from "./classify.ts";
import { buildPrompt, consultModel } from "./consult.ts";
import { type AskRelay, type Evidence, gatherEvidence, hasSeenLine } from "./evidence.ts";
import { type Candidate, checkCandidates, type Fix, rankFixes, toMemoryCandidate, tryFixes } from "./fixes.ts";
import type { AskModel } from "./models/models.ts";
import { type DebugRequest, findNamedLine } from "./request.ts";
import { Facts } from "./rules/facts.ts";
import { applyRules, buildInquiry, matchRules } from "./rules/index.ts";
import { LAST_RESORT, LIKELY } from "./rules/rule.ts";
import { loadSpelling } from "./spelling/spelling.ts";
import { findStoredFixes } from "./stored-fix.ts";

const FIND_FIX_MS = 3_000;

interface AnalysisDependencies {
  askRelay: AskRelay;
  recall(): Recall | Promise<Recall>;
  askModel?: AskModel | undefined;
}

export interface Analysis {
  evidence: Evidence;
  /** Which of the stored fixes the checkout has. */
  found: FoundFix[];
  cause: string | null;
  /** Who found it. */
  by: "rules" | "model" | undefined;
  model?: string;
  /** Checked, but not yet ranked or filtered, since memory may change before the answer is given. */
  fixes: Fix[];
  triage: Triage;
  notes: string[];
  /** A model was needed, and none answered. */
  isDegraded?: boolean;
}

/** Whether there is nothing in the text to analyse, which is known before any work is done. */
export function hasNothingToAnalyse(request: DebugRequest): boolean {
  return matchRules(request).some(({ rule }) => rule.hasNothingToAnalyse);
}

/** Gathers evidence and applies memory and rules. If those do not settle the error, asks any configured model. */
export async function analyse(
  request: DebugRequest,
  { askRelay, askModel, recall: readMemory }: AnalysisDependencies,
): Promise<Analysis> {
  const matches = matchRules(request);
  const evidence = await gatherEvidence(request, buildInquiry(matches), askRelay);
  const stored = await readMemory();
  const relayId = request.snippet ? undefined : request.relayId;
  const foundFixes = await findStoredFixes(stored.memory, relayId, askRelay, FIND_FIX_MS);
  const recall = fitRecall(stored, foundFixes);
  const context = { request, evidence, askRelay };
  const check = async (candidates: Candidate[]): Promise<Fix[]> =>
    tryFixes(await checkCandidates(candidates, context), recall.avoid, context);

  const projectNames = evidence.outlines?.flatMap(({ declared, members }) => [...declared, ...members]) ?? [];
  const facts = matches.length > 0 ? new Facts(request, evidence, await loadSpelling(projectNames)) : undefined;
  const found = facts && applyRules(matches, facts);
  const wasRejected = recall.wrongCauses.includes(found?.cause ?? "");
  const fixes = await check([
    ...(recall.trusted ? [toMemoryCandidate(recall.trusted, recall.memory)] : []),
    ...(found?.fixes ?? []).map(
      (fix): Candidate => ({ ...fix, source: "rules", ...(wasRejected && { confidence: LAST_RESORT }) }),
    ),
  ]);
  const cause = wasRejected ? null : (found?.cause ?? null);
  const holdsHere = fixes.some(({ source, trial }) => source === "memory" && trial !== "still_failing");
  const isSettled = Boolean(holdsHere || (cause && (rankFixes(fixes, recall.avoid)[0]?.confidence ?? 0) >= LIKELY));
  const nothingToAnalyse = matches.some(({ rule }) => rule.hasNothingToAnalyse);
  const notes = [
    wasRejected && "A rule matches, but its cause was reported as wrong, so it is not given again.",
    nothingToAnalyse &&
      !cause &&
      "This is neither an error nor a description of one. Send the failing command's output, or what you expected and what happened.",
  ].filter((note) => note !== false);

  const byRules: Analysis = {
    evidence,
    found: foundFixes,
    cause,
    by: cause || found?.fixes.length ? "rules" : undefined,
    fixes,
    triage: triage(request, recall, isSettled),
    notes,
  };
  if (!askModel || isSettled || nothingToAnalyse) return noteUnseenLine(request, byRules);

  const prompt = buildPrompt(request, evidence, recall, cause ?? undefined);
  const tier = byRules.triage.level === "complex" ? "strong" : "fast";
  const { answer, notes: onModel } = await consultModel(askModel, { prompt, tier }, evidence);
  const consulted = { ...byRules, notes: [...notes, ...onModel] };
  if (!answer) return noteUnseenLine(request, { ...consulted, isDegraded: true });
  // When the model replaces a rule's cause, that rule's fixes are dropped too.
  const kept = fixes.filter(({ source }) => source === "memory" || !answer.cause);
  return noteUnseenLine(request, {
    ...consulted,
    cause: answer.cause ?? cause,
    by: "model",
    model: answer.model,
    fixes: [...(await check(answer.candidates)), ...kept],
  });
}

function noteUnseenLine(request: DebugRequest, analysis: Analysis): Analysis {
  if (hasSeenLine(request, analysis.evidence) || analysis.fixes.every(({ source }) => source === "memory"))
    return analysis;
  const note = `Line ${findNamedLine(request)}, which the error names, was never seen, so confidence is capped. Send the lines around it as codeSnippet, with snippetStartLine.`;
  return { ...analysis, notes: [...analysis.notes, note] };
}
