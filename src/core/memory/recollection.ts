import * as z from "zod";
import { shorten } from "../text/printable.ts";
import { adviceOf } from "./advice.ts";
import { FIX_KINDS } from "./events.ts";
import { type ErrorRecord, EVIDENCE, MEMORY_STATES, stateOf } from "./record.ts";

const FAILED_FIX_LIFETIME_MS = 7 * 24 * 60 * 60 * 1000;
const FAILED_FIXES_SHOWN = 5;
const FAILED_FIX_CHARS = 500;

/** Stored text only ever leaves like this: as a labelled field, with who wrote it and when. */
export const Attributed = z.object({ text: z.string(), author: z.string(), date: z.string() });

export const RememberedFix = Attributed.extend({
  diff: z.string().optional(),
  evidence: z.enum(EVIDENCE),
  kind: z.enum(FIX_KINDS),
  shortened: z.boolean().optional(),
});

/** What memory says of one error. */
export const Recollection = z.object({
  state: z.enum(MEMORY_STATES).describe("What memory holds on this error."),
  seen_count: z.number().describe("How many times it was debugged in this project."),
  first_seen: z.string().optional().describe("When it was first debugged."),
  last_seen: z.string().optional().describe("When it was last debugged."),
  fix: RememberedFix.optional().describe("The stored fix. Under `anti_pattern` it is the thing not to do."),
  failed_fixes: z.array(Attributed).describe("Fixes reported as failed in the last week, newest first."),
});
export type Recollection = z.infer<typeof Recollection>;

export function recollect(record: ErrorRecord | undefined, now: number): Recollection {
  if (!record) return { state: "unseen", seen_count: 0, failed_fixes: [] };
  const { fix } = record;
  return {
    state: stateOf(record),
    seen_count: record.seenCount,
    first_seen: timestamp(record.firstSeenAt),
    last_seen: timestamp(record.lastSeenAt),
    fix: fix && {
      text: fix.diff ? fix.text : adviceOf(fix),
      diff: fix.diff,
      evidence: fix.evidence,
      kind: fix.kind,
      author: fix.by.email,
      date: timestamp(fix.at),
    },
    failed_fixes: recentFailures(record, now)
      .slice(0, FAILED_FIXES_SHOWN)
      .map(({ text, by, at }) => ({
        text: shorten(text, FAILED_FIX_CHARS),
        author: by.email,
        date: timestamp(at),
      })),
  };
}

/** Whether the stored fix may be recommended: it is confirmed, and nobody has just seen it fail. */
export function isTrusted(record: ErrorRecord | undefined, now: number): boolean {
  if (!record?.fix || stateOf(record) !== "confirmed") return false;
  const advice = adviceOf(record.fix);
  return !recentFailures(record, now).some(({ text }) => text === advice);
}

export function recentFailures(record: ErrorRecord, now: number): ErrorRecord["failedFixes"] {
  return record.failedFixes.filter(({ at }) => now - at < FAILED_FIX_LIFETIME_MS);
}

export function timestamp(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, "Z");
}
