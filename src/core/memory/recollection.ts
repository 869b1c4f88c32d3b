import * as z from "zod";
import type { ShownOrigin } from "../ci/fix-origin.ts";
import type { FixOrigin } from "../ci/runs.ts";
import { Presence } from "../fixes/presence.ts";
import { shorten } from "../text/printable.ts";
import { formatFix } from "./advice.ts";
import { FIX_KINDS } from "./events.ts";
import { type ErrorRecord, MEMORY_STATES } from "./record.ts";
import { findObstacle, listRetractedFixes } from "./restoring.ts";
import { allFixes, ENDINGS, EVIDENCE, FIX_STATES, type FixState, fixState, type StoredFix } from "./stored-fixes.ts";

const FAILED_FIX_LIFETIME_MS = 7 * 24 * 60 * 60 * 1000;
const FAILED_FIXES_SHOWN = 5;
const EARLIER = { shown: 2, chars: 300 };
const FAILED_FIX_CHARS = 500;
const RULED_OUT = { shown: 3, chars: 400 };
const WATCHED = "A live page was watched: the error stopped after the change and a reload.";

/** Stored text is always returned as a labelled field, with who wrote it and when. */
export const Attributed = z.object({ text: z.string(), author: z.string(), date: z.string() });

export const RememberedFix = Attributed.extend({
  diff: z.string().optional(),
  evidence: z.enum(EVIDENCE),
  controlled: z.boolean().optional(),
  watched: z.string().optional(),
  kind: z.enum(FIX_KINDS),
  command: z.string().optional(),
  commit: z.string().optional(),
  ci: z
    .object({
      commits: z.array(z.string()),
      branch: z.string(),
      pull_request: z.string().optional(),
      on_default_branch: z.boolean(),
      url: z.string().optional(),
    })
    .optional(),
  ...Presence.partial().shape,
  shortened: z.boolean().optional(),
});

/** What memory says of one error. */
export const Recollection = z.object({
  state: z.enum(MEMORY_STATES).describe("What memory holds on this error."),
  seen_count: z.number().describe("How many times it was debugged in this project."),
  first_seen: z.string().optional().describe("When it was first debugged."),
  last_seen: z.string().optional().describe("When it was last debugged."),
  fix: RememberedFix.optional().describe(
    "The stored fix that fits your checkout best. Under `anti_pattern` it is the thing not to do. With a relay, `presence` says whether your checkout has it. An `observed` one has `controlled`: whether the command was also run without it, and failed. One that CI learned has `ci`: the commits that made it, and their branch.",
  ),
  other_fixes: z
    .array(RememberedFix.extend({ state: z.enum(FIX_STATES) }))
    .optional()
    .describe("The error's other fixes, best first. One symptom can have several causes."),
  ruled_out_causes: z
    .array(Attributed.extend({ real_cause: z.string().optional() }))
    .optional()
    .describe("Causes that were reported as wrong, newest first."),
  failed_fixes: z.array(Attributed).describe("Fixes reported as failed in the last week, newest first."),
  earlier_fixes: z
    .array(Attributed.extend({ evidence: z.enum(EVIDENCE), ended: z.enum(ENDINGS) }))
    .optional()
    .describe("The last fixes that were replaced or retracted."),
});
export type Recollection = z.infer<typeof Recollection>;

/** `first` is the fix to show as `fix`, when not the best. */
export function recollect(record: ErrorRecord | undefined, now: number, first?: StoredFix): Recollection {
  if (!record) return { state: "unseen", seen_count: 0, failed_fixes: [] };
  const [lead, ...others] = rankFixes(record, now).toSorted((a, b) => Number(b === first) - Number(a === first));
  return {
    state: lead ? fixState(lead) : "seen",
    seen_count: record.seenCount,
    first_seen: formatTimestamp(record.firstSeenAt),
    last_seen: formatTimestamp(record.lastSeenAt),
    fix: lead && showFix(lead),
    other_fixes: others.length > 0 ? others.map((fix) => ({ ...showFix(fix), state: fixState(fix) })) : undefined,
    ruled_out_causes: record.ruledOut?.slice(0, RULED_OUT.shown).map(({ text, realCause, ...written }) => ({
      text: shorten(text, RULED_OUT.chars),
      real_cause: realCause && shorten(realCause, RULED_OUT.chars),
      ...attribute(written),
    })),
    earlier_fixes: record.earlierFixes?.slice(0, EARLIER.shown).map(({ text, evidence, ended, ...written }) => ({
      text: shorten(text, EARLIER.chars),
      evidence,
      ended,
      ...attribute(written),
    })),
    failed_fixes: listRecentFailures(record, now)
      .slice(0, FAILED_FIXES_SHOWN)
      .map(({ text, ...written }) => ({ text: shorten(text, FAILED_FIX_CHARS), ...attribute(written) })),
  };
}

/** Best first, except that a fix which may be offered comes before one that may not. */
export function rankFixes(record: ErrorRecord, now: number): StoredFix[] {
  return allFixes(record).toSorted((a, b) => Number(mayOffer(b, record, now)) - Number(mayOffer(a, record, now)));
}

export function showFix(fix: StoredFix): z.infer<typeof RememberedFix> {
  return {
    text: fix.diff ? fix.text : formatFix(fix),
    diff: fix.diff,
    evidence: fix.evidence,
    controlled: fix.evidence === "observed" ? fix.controlled === true : undefined,
    watched: fix.watched !== undefined && fix.evidence === "reported" ? WATCHED : undefined,
    kind: fix.kind,
    command: fix.command,
    commit: fix.commit,
    ci: fix.ci && showOrigin(fix.ci),
    ...attribute(fix),
  };
}

export function showOrigin({ commits, branch, pullRequest, isDefault, url }: FixOrigin): ShownOrigin {
  return { commits, branch, pull_request: pullRequest, on_default_branch: isDefault, url };
}

/** A retracted fix for the command line. `number` is what `--fix` takes, and `obstacle` why it cannot be restored. */
export interface ShownRetractedFix extends z.infer<typeof RememberedFix> {
  state: FixState;
  number: number;
  retracted: { author: string; date: string };
  obstacle: string | undefined;
}

export function showRetractedFixes(record: ErrorRecord | undefined): ShownRetractedFix[] {
  return listRetractedFixes(record).map(({ fix, retraction }) => ({
    ...showFix(fix),
    state: fixState(fix),
    number: fix.at,
    retracted: attribute(retraction),
    obstacle: findObstacle(record, fix),
  }));
}

/** Whether one of `fixes` is confirmed, and nobody has seen it fail this week. */
export function isTrusted(record: ErrorRecord | undefined, now: number, fixes = allFixes(record)): boolean {
  return fixes.some((fix) => record && fixState(fix) === "confirmed" && mayOffer(fix, record, now));
}

/** Whether a checkout that lacks a fix may be given it. An observed one may, though the error came back beside it. */
export function mayOffer(fix: StoredFix, record: ErrorRecord, now: number): boolean {
  const state = fixState(fix);
  if (state === "anti_pattern" || (state === "unproven" && fix.evidence === "reported")) return false;
  const failures = listRecentFailures(record, now);
  const advice = failures.length > 0 && formatFix(fix);
  return !failures.some(({ text }) => text === advice);
}

export function listRecentFailures(record: ErrorRecord, now: number): ErrorRecord["failedFixes"] {
  return record.failedFixes.filter(({ at }) => now - at < FAILED_FIX_LIFETIME_MS);
}

export function attribute({ by, at }: Pick<StoredFix, "by" | "at">): { author: string; date: string } {
  return { author: by.email, date: formatTimestamp(at) };
}

export function formatTimestamp(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, "Z");
}
