import * as z from "zod";
import { isWeak } from "../core/errors/signature/sign.ts";
import { Failure, toResult } from "../core/failure.ts";
import { applyChanges } from "../core/fixes/apply.ts";
import {
  type Change,
  type CheckedChanges,
  Edit,
  MAX_CHANGES,
  MAX_EDIT_CHARS,
  VERIFICATIONS,
} from "../core/fixes/change.ts";
import { unifiedDiff } from "../core/fixes/diff.ts";
import { parseChanges } from "../core/fixes/presence.ts";
import { repeatsEarlierFix } from "../core/memory/advice.ts";
import { FIX_KINDS, type FixText } from "../core/memory/events.ts";
import type { Lookup } from "../core/memory/lookup.ts";
import { RememberedFix } from "../core/memory/recollection.ts";
import type { StoredFix } from "../core/memory/stored-fixes.ts";
import { LIMITS } from "../core/protocol/debugging.ts";
import { type Trials, VERDICTS, type Verification } from "../core/protocol/proof.ts";
import { redactCode } from "../core/redaction/redact.ts";
import { printableAsSaved } from "../core/text/printable.ts";
import { shellPath } from "../core/text/shell.ts";
import { type AskRelay, type Evidence, hasSeenLine } from "./evidence.ts";
import type { DebugRequest } from "./request.ts";
import type { Proposal } from "./rules/rule.ts";

export const MAX_FIXES = 3;
const CAPS = { failedCheck: 0.2, unseenLine: 0.4 };
const REMEMBERED = { reported: 0.9, observed: 0.97, inDoubt: 0.6 };

const MAX_TRIED = 4;
/** The command has just ended within 35 s under the debugger. */
const TIMEOUT_MS = 45_000;
const WAITS = 3;
const CONFIDENCE = { verified: 0.99, different_error: 0.5, still_failing: 0.1, unproven: 0.1 };

/** With no reproduction, the nearest check that there is of an edited file. */
const SYNTAX_CHECKS: [RegExp, (file: string) => string][] = [
  [/\.[cm]?js$/, (file) => `node --check ${shellPath(file)}`],
  [/\.[cm]?tsx?$/, () => "npx tsc --noEmit"],
  [/\.py$/, (file) => `python3 -m py_compile ${shellPath(file)}`],
  [/\.rs$/, () => "cargo check"],
  [/\.go$/, () => "go vet ./..."],
];

export const Fix = z.object({
  rank: z.number(),
  source: z.enum(["memory", "rules", "model"]),
  text: z.string(),
  kind: z.enum(FIX_KINDS),
  confidence: z.number(),
  verification: z.enum(["verified", ...VERIFICATIONS]),
  /** The verdict of running `reproCommand` on a copy with this fix. */
  trial: z.enum(VERDICTS).optional(),
  check: z.string(),
  assumes: z.array(z.string()).optional(),
  command: z.string().optional(),
  edits: z.array(Edit),
  unified_diff: z.string().optional(),
  verify_with: z.string(),
  expected: z.string().optional(),
  ...RememberedFix.pick({ evidence: true, controlled: true, author: true, date: true }).partial().shape,
});
export type Fix = z.infer<typeof Fix>;

export interface Candidate extends Proposal, Pick<Fix, "source" | "assumes"> {
  /** Why it fails before any check is run. */
  flaw?: string | undefined;
}

/** What a fix is checked against. */
interface CheckContext {
  request: DebugRequest;
  evidence: Evidence;
  askRelay: AskRelay;
}

/** Confidence is lower if the error has had another cause, unless the checkout has the lines that this fix changes. */
export function toMemoryCandidate({ text, evidence, edits, diff }: StoredFix, memory: Lookup): Candidate {
  const hasOtherCause = memory.state !== "confirmed" || memory.other_fixes !== undefined;
  const confidence = hasOtherCause && memory.fix?.presence !== "absent" ? REMEMBERED.inDoubt : REMEMBERED[evidence];
  return { source: "memory", text, confidence, changes: diff ? parseChanges(diff) : edits };
}

/** Checks each candidate, and lowers its confidence to what the checks allow. */
export async function checkCandidates(candidates: Candidate[], context: CheckContext): Promise<Fix[]> {
  const editing = candidates.filter(({ changes, flaw }) => changes?.length && changes.length <= MAX_CHANGES && !flaw);
  const changes = editing.map((candidate) => candidate.changes ?? []);
  const checks = await checkChanges(changes, context);
  return candidates.map((candidate) =>
    buildFix(candidate, checks[editing.indexOf(candidate)], context.request, context.evidence),
  );
}

export function buildFix(
  candidate: Candidate,
  result: CheckedChanges | undefined,
  request: DebugRequest,
  evidence: Evidence,
): Fix {
  const { source, text, command, assumes, flaw } = candidate;
  const { verification, check, edits, diff }: CheckedChanges = flaw
    ? { verification: "failed_check", check: flaw, edits: [] }
    : limitEdits(result, candidate);
  const caps = [
    verification === "failed_check" ? CAPS.failedCheck : 1,
    source !== "memory" && !hasSeenLine(request, evidence) ? CAPS.unseenLine : 1,
  ];
  const file = edits[0]?.file ?? "";
  return {
    rank: 0,
    source,
    text,
    kind: command && !candidate.changes?.length ? "action" : "code",
    confidence: Math.round(100 * Math.min(candidate.confidence, ...caps)) / 100,
    verification,
    check,
    assumes,
    command,
    edits,
    unified_diff: diff,
    verify_with:
      request.reproCommand ?? SYNTAX_CHECKS.find(([kind]) => kind.test(file))?.[1](file) ?? "the command that failed",
    expected: request.expected,
  };
}

/** Most confident first, without any that repeats advice to avoid, or one ranked above it. */
export function rankFixes(fixes: Fix[], avoid: (string | FixText)[]): Fix[] {
  const kept: Fix[] = [];
  for (const fix of fixes.toSorted((a, b) => b.confidence - a.confidence)) {
    const advice = { ...fix, diff: fix.unified_diff };
    const earlier = kept.map((other) => toStorableFix(other, null));
    if (!repeatsEarlierFix(advice, avoid) && !repeatsEarlierFix(advice, earlier)) kept.push(fix);
  }
  return kept;
}

/** The fix as memory stores it. The text includes the cause, since the next reader has not seen this answer. */
export function toStorableFix({ text, kind, command, edits, unified_diff }: Fix, cause: string | null): FixText {
  const storable = (each: string): string => redactCode(printableAsSaved(each));
  const stored = edits.map(({ file, old_string, new_string }) => ({
    file,
    old_string: storable(old_string),
    new_string: storable(new_string),
  }));
  return {
    text: storable([cause, text, command && `$ ${command}`].filter(Boolean).join("\n")),
    kind,
    diff: unified_diff && storable(unified_diff),
    edits: stored.length > 0 ? stored : undefined,
  };
}

function limitEdits(result: CheckedChanges | undefined, { changes = [] }: Candidate): CheckedChanges {
  if (changes.length === 0) return { verification: "not_checked", check: "It has no edit to check.", edits: [] };
  if (result && JSON.stringify(result.edits).length <= MAX_EDIT_CHARS) return result;
  return { verification: "not_checked", check: "Its edits are too long for an answer, and were left out.", edits: [] };
}

/** Has the relay check each fix. Where it cannot, the lines that were seen show at least whether an edit applies. */
async function checkChanges(fixes: Change[][], context: CheckContext): Promise<CheckedChanges[]> {
  const { relayId, snippet, cwd } = context.request;
  const locally = (why: string): CheckedChanges[] => fixes.map((changes) => checkAgainstSeen(changes, context, why));
  if (fixes.length === 0) return [];
  if (snippet) return locally("With codeSnippet, no file is read.");
  if (relayId === undefined) return locally("No relay is connected.");
  const answer = await toResult(() => context.askRelay(relayId, "check_fixes", { fixes, cwd }));
  return answer.ok ? answer.value.checks : locally(answer.error.message);
}

function checkAgainstSeen(
  changes: Change[],
  { request: { snippet }, evidence }: CheckContext,
  why: string,
): CheckedChanges {
  const source = evidence.sources.find(({ path }) =>
    changes.every(({ file }) => file === path || file === snippet?.file),
  );
  if (!source) {
    // An edit from memory is exact already. One that is given by line number cannot be made exact without the file.
    const edits = changes.every(({ line }) => line === undefined) ? changes : [];
    return { verification: "not_checked", check: why, edits };
  }
  const [file, { startLine }] = [snippet?.file ?? source.path, source];
  const before = `${source.lines.join("\n")}\n`;
  try {
    const inWindow = changes.map(({ line, ...change }) => ({
      ...change,
      file,
      line: line && Math.max(line - startLine + 1, 1),
    }));
    const { after, edits } = applyChanges(before, inWindow);
    const check = `The edit applies to the lines that were seen, and no more was checked. ${why}`;
    return { verification: "not_checked", check, edits, diff: unifiedDiff(file, before, after, { startLine }) };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { verification: "failed_check", check: error.message, edits: [] };
  }
}

/** Runs `reproCommand` on a copy with each fix. That takes the `all` grant, and without it the fixes stay as they are. */
export async function tryFixes(fixes: Fix[], avoid: string[], context: CheckContext): Promise<Fix[]> {
  const { request, evidence, askRelay } = context;
  const { relayId, reproCommand: command, cwd, query, snippet } = request;
  const worthTrying = rankFixes(fixes, avoid)
    .filter(({ edits, verification }) => edits.length > 0 && verification !== "failed_check")
    .slice(0, MAX_TRIED);
  if (!relayId || !command || snippet || !evidence.values?.exit_code || worthTrying.length === 0) return fixes;

  const input = {
    command,
    cwd,
    // A weak signature is of a text that says less than the command will.
    error: isWeak(query.signature) ? undefined : { signature: query.signature, gist: query.gist },
    fixes: worthTrying.map(({ edits }) => edits),
    timeoutMs: TIMEOUT_MS,
    waitMs: LIMITS.waitMs,
  };
  let result: Trials = { obstacle: "Its trial took too long.", trials: [] };
  for (let wait = 0; wait < WAITS; wait++) {
    const answer = await toResult(() => askRelay(relayId, "try_fixes", input));
    if (!answer.ok) return fixes;
    if ("status" in answer.value) continue;
    result = answer.value;
    break;
  }
  return fixes.map((fix) => {
    const trial = result.trials[worthTrying.indexOf(fix)];
    if (trial) return withTrial(fix, trial);
    return worthTrying.includes(fix) && result.obstacle
      ? { ...fix, check: `${fix.check} It was not run. ${result.obstacle}` }
      : fix;
  });
}

function withTrial(fix: Fix, { verdict, reason }: Verification): Fix {
  if (verdict === "verified")
    return { ...fix, trial: verdict, verification: "verified", check: reason, confidence: CONFIDENCE.verified };
  return {
    ...fix,
    trial: verdict,
    // With another error in its place, it may be the first of two fixes.
    verification: verdict === "different_error" ? fix.verification : "failed_check",
    check: `It was run in a scratch copy. ${reason}`,
    confidence: Math.min(fix.confidence, CONFIDENCE[verdict]),
  };
}
