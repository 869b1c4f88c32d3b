import * as z from "zod";
import { type CheckedChanges, Edit, MAX_CHANGES, MAX_EDIT_CHARS, VERIFICATIONS } from "../core/fixes/change.ts";
import { parseChanges } from "../core/fixes/presence.ts";
import { repeatsEarlierFix } from "../core/memory/advice.ts";
import { FIX_KINDS, type FixText } from "../core/memory/events.ts";
import type { Lookup } from "../core/memory/lookup.ts";
import { RememberedFix } from "../core/memory/recollection.ts";
import type { StoredFix } from "../core/memory/stored-fixes.ts";
import { VERDICTS } from "../core/protocol/proof.ts";
import { redactCode } from "../core/redaction/redact.ts";
import { printableAsSaved } from "../core/text/printable.ts";
import { shellPath } from "../core/text/shell.ts";
import { checkChanges } from "./checks.ts";
import { type AskRelay, type Evidence, hasSeenLine } from "./evidence.ts";
import type { DebugRequest } from "./request.ts";
import type { Proposal } from "./rules/rule.ts";

export const MAX_FIXES = 3;
const CAPS = { failedCheck: 0.2, unseenLine: 0.4 };
const REMEMBERED = { reported: 0.9, observed: 0.97, inDoubt: 0.6 };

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

/** Confidence is lower if the error has had another cause, unless the checkout has the lines that this fix changes. */
export function toMemoryCandidate({ text, evidence, edits, diff }: StoredFix, memory: Lookup): Candidate {
  const hasOtherCause = memory.state !== "confirmed" || memory.other_fixes !== undefined;
  const confidence = hasOtherCause && memory.fix?.presence !== "absent" ? REMEMBERED.inDoubt : REMEMBERED[evidence];
  return { source: "memory", text, confidence, changes: diff ? parseChanges(diff) : edits };
}

/** Checks each candidate, and lowers its confidence to what the checks allow. */
export async function checkCandidates(
  candidates: Candidate[],
  request: DebugRequest,
  evidence: Evidence,
  askRelay: AskRelay,
): Promise<Fix[]> {
  const editing = candidates.filter(({ changes, flaw }) => changes?.length && changes.length <= MAX_CHANGES && !flaw);
  const changes = editing.map((candidate) => candidate.changes ?? []);
  const checks = await checkChanges(changes, request, evidence, askRelay);
  return candidates.map((candidate) => buildFix(candidate, checks[editing.indexOf(candidate)], request, evidence));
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
