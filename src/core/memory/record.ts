import * as z from "zod";
import { Person } from "../principal.ts";
import { adviceOf } from "./advice.ts";
import { FixText, type MemoryEvent, type Reported, type Sighted, Witness } from "./events.ts";

export const MEMORY_STATES = ["unseen", "seen", "confirmed", "unproven", "anti_pattern"] as const;
export type MemoryState = (typeof MEMORY_STATES)[number];

export const EVIDENCE = ["reported", "observed"] as const;

const FAILED_FIXES_KEPT = 20;
const WRONG_CAUSES_KEPT = 5;
const RETURNS_TO_CONDEMN = 2;

const StoredFix = FixText.extend({
  evidence: z.enum(EVIDENCE),
  by: Person,
  at: z.number(),
  /** The users who reported this fix or were handed it. Only they can be presumed to have it. */
  holders: z.array(z.string()),
  /** One entry for each time the error came back. */
  returns: z.array(Witness),
});
export type StoredFix = z.infer<typeof StoredFix>;

/** All that a project knows of one error. */
export const ErrorRecord = z.object({
  headline: z.string(),
  seenCount: z.number(),
  firstSeenBy: Person,
  firstSeenAt: z.number(),
  lastSeenAt: z.number(),
  lastLogId: z.string().optional(),
  fix: StoredFix.optional(),
  wrongCauses: z.array(z.string()).optional(),
  /** Newest first. */
  failedFixes: z.array(z.object({ text: z.string(), by: Person, at: z.number() })),
});
export type ErrorRecord = z.infer<typeof ErrorRecord>;

export function stateOf(record: ErrorRecord | undefined): MemoryState {
  if (!record) return "unseen";
  if (!record.fix) return "seen";
  if (record.fix.returns.length === 0) return "confirmed";
  return record.fix.returns.length < RETURNS_TO_CONDEMN ? "unproven" : "anti_pattern";
}

/** The state machine. A record is the fold of this function over its error's events. */
export function applyEvent(record: ErrorRecord | undefined, event: MemoryEvent): ErrorRecord {
  if (event.type === "sighted") return applySighting(record, event);
  if (!record) throw new Error(`The report on ${event.logId} precedes its sighting.`);
  return applyReport(record, event);
}

function applySighting(record: ErrorRecord | undefined, sighting: Sighted): ErrorRecord {
  const { headline, by, at, logId: lastLogId } = sighting;
  if (!record)
    return { headline, seenCount: 1, firstSeenBy: by, firstSeenAt: at, lastSeenAt: at, lastLogId, failedFixes: [] };
  return {
    ...record,
    seenCount: record.seenCount + 1,
    lastSeenAt: at,
    lastLogId,
    fix: record.fix && afterSighting(record.fix, sighting),
  };
}

function afterSighting(fix: StoredFix, sighting: Sighted): StoredFix {
  // The answer to this sighting hands the fix over, so only this person's next one can count against it.
  if (!fix.holders.includes(sighting.by.id)) return { ...fix, holders: [...fix.holders, sighting.by.id] };

  const { witness } = sighting;
  const isCounted = fix.returns.some((earlier) => mayBeSameTree(earlier, witness));
  const isReturn = fix.kind === "code" && fix.evidence === "reported" && !isCounted;
  return isReturn && fix.returns.length < RETURNS_TO_CONDEMN ? { ...fix, returns: [...fix.returns, witness] } : fix;
}

function mayBeSameTree(a: Witness, b: Witness): boolean {
  return a.checkout !== undefined && a.checkout === b.checkout && (!a.tree || !b.tree || a.tree === b.tree);
}

function applyReport(record: ErrorRecord, { lesson: { held, failed, wrongCause }, by, at }: Reported): ErrorRecord {
  if (wrongCause)
    return { ...record, wrongCauses: [wrongCause, ...(record.wrongCauses ?? [])].slice(0, WRONG_CAUSES_KEPT) };
  const heldAdvice = held && adviceOf(held);
  const others = record.failedFixes.filter(({ text }) => text !== heldAdvice && text !== failed);
  const failedFixes = failed === undefined ? others : [{ text: failed, by, at }, ...others].slice(0, FAILED_FIXES_KEPT);
  if (!held) return { ...record, failedFixes };

  // Vouching for the stored fix restores it, and leaves the credit with its author.
  const fix: StoredFix =
    record.fix && adviceOf(record.fix) === heldAdvice
      ? { ...record.fix, kind: held.kind, holders: [...new Set([...record.fix.holders, by.id])], returns: [] }
      : { ...held, evidence: "reported", by, at, holders: [by.id], returns: [] };
  return { ...record, fix, failedFixes };
}
