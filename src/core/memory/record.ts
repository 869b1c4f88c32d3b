import * as z from "zod";
import { Person } from "../principal.ts";
import { shorten } from "../text/printable.ts";
import { adviceOf, isSameFix } from "./advice.ts";
import {
  type Corrected,
  FixText,
  type Journaled,
  type Judged,
  type MemoryEvent,
  type Observed,
  type Reported,
  type Sighted,
  Witness,
} from "./events.ts";

export const MEMORY_STATES = ["unseen", "seen", "confirmed", "unproven", "anti_pattern"] as const;
export type MemoryState = (typeof MEMORY_STATES)[number];

export const EVIDENCE = ["reported", "observed"] as const;

/** `outranked` was never the stored fix: it was reported while an observed or a newer one stood. */
export const ENDINGS = ["replaced", "retracted", "outranked"] as const;

const HISTORY = { fixes: 10, chars: 500 };
const FAILED_FIXES_KEPT = 20;
const WRONG_CAUSES_KEPT = 5;
const RETURNS_TO_CONDEMN = 2;

const StoredFix = FixText.extend({
  evidence: z.enum(EVIDENCE),
  /** Of an observed fix: what passed, and on top of which commit. */
  command: z.string().optional(),
  commit: z.string().optional(),
  /** Of a reported fix: the live page on which its error stopped. */
  watched: z.string().optional(),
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
  /** Where it was thrown, once a relay has found that file. */
  file: z.string().optional(),
  /** The last root cause that was given, unless somebody said that it was wrong. */
  diagnosis: z.object({ text: z.string(), by: Person, at: z.number() }).optional(),
  fix: StoredFix.optional(),
  /** Newest first, and shortened. The events hold them whole. */
  earlierFixes: z
    .array(StoredFix.pick({ text: true, evidence: true, by: true, at: true }).extend({ ended: z.enum(ENDINGS) }))
    .optional(),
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
export function applyEvent(record: ErrorRecord | undefined, event: MemoryEvent): ErrorRecord | undefined {
  if (event.type === "forgotten") return undefined;
  if (event.type === "sighted") return applySighting(record, event);
  if (event.type === "observed") {
    const fix: StoredFix = { ...event.fix, evidence: "observed", ...heldBy(event) };
    if (record && predatesFix(record, event)) return withEarlier(record, fix, "outranked");
    return withFix(record ?? firstSeen(event), fix);
  }
  if (event.type === "journaled") return applyLesson(record ?? firstSeen(event), event);
  if (event.type === "corrected") return applyCorrection(record ?? firstSeen(event), event);
  // With no record, all that came before was of a session that has been deleted.
  if (!record || event.type === "noted" || event.type === "unjournaled") return record;
  if (event.type === "reported") return applyLesson(record, event);
  if (event.type === "judged") return applyVerdict(record, event);
  if (predatesFix(record, event)) return record;
  if (event.type === "watched") return { ...record, fix: record.fix && { ...record.fix, watched: event.page } };
  return { ...withEarlier(record, record.fix, "retracted"), fix: undefined };
}

/** An import brings old events, which must not displace, retract or demote what has been learned since. */
function predatesFix({ fix }: ErrorRecord, { type, origin, at }: MemoryEvent): boolean {
  return (type === "journaled" || origin !== undefined) && fix !== undefined && at < fix.at;
}

/** Whether a fix that is only reported would leave the stored one in its place. */
export function isOutranked(record: ErrorRecord | undefined, reported: FixText): boolean {
  return record?.fix?.evidence === "observed" && stateOf(record) === "confirmed" && !isSameFix(record.fix, reported);
}

function firstSeen({ headline, by, at }: Sighted | Observed | Journaled | Corrected): ErrorRecord {
  return { headline, seenCount: 1, firstSeenBy: by, firstSeenAt: at, lastSeenAt: at, failedFixes: [] };
}

function applySighting(record: ErrorRecord | undefined, sighting: Sighted): ErrorRecord {
  const lastLogId = sighting.isFromRun ? record?.lastLogId : sighting.logId;
  const { rootCause, filesRead, by, at } = sighting;
  const diagnosis = rootCause ? { text: rootCause, by, at } : record?.diagnosis;
  const latest = { lastLogId, file: filesRead[0] ?? record?.file, diagnosis };
  if (!record) return { ...firstSeen(sighting), ...latest };
  const fix = record.fix && !predatesFix(record, sighting) ? afterSighting(record.fix, sighting) : record.fix;
  return { ...record, seenCount: record.seenCount + 1, lastSeenAt: Math.max(at, record.lastSeenAt), ...latest, fix };
}

function afterSighting(fix: StoredFix, { by, witness, presence, isFromRun }: Sighted): StoredFix {
  const isHolder = fix.holders.includes(by.id);
  // Where nobody can tell, only someone who had a fix on another's word can be presumed to have it.
  const hasFix = presence ? presence === "present" : isHolder && fix.evidence === "reported";
  const isCounted = fix.returns.some((earlier) => mayBeSameTree(earlier, witness));
  const isReturn = hasFix && fix.kind === "code" && !isCounted && fix.returns.length < RETURNS_TO_CONDEMN;
  return {
    ...fix,
    // The answer to this sighting hands the fix over, so only this person's next one can count against it.
    holders: isHolder || isFromRun ? fix.holders : [...fix.holders, by.id],
    watched: isReturn ? undefined : fix.watched,
    returns: isReturn ? [...fix.returns, witness] : fix.returns,
  };
}

function mayBeSameTree(a: Witness, b: Witness): boolean {
  return a.checkout !== undefined && a.checkout === b.checkout && (!a.tree || !b.tree || a.tree === b.tree);
}

function applyLesson(record: ErrorRecord, report: Reported | Journaled): ErrorRecord {
  const { lesson = {}, by, at } = report;
  const { held, failed, wrongCause } = lesson;
  if (wrongCause) {
    const wrongCauses = [wrongCause, ...(record.wrongCauses ?? [])].slice(0, WRONG_CAUSES_KEPT);
    return { ...record, wrongCauses, diagnosis: record.diagnosis?.text === wrongCause ? undefined : record.diagnosis };
  }
  const others = record.failedFixes.filter(({ text }) => text !== failed);
  const failedFixes = failed === undefined ? others : [{ text: failed, by, at }, ...others].slice(0, FAILED_FIXES_KEPT);
  if (!held) return { ...record, failedFixes };

  const fix: StoredFix = { ...held, evidence: "reported", ...heldBy(report) };
  return predatesFix(record, report) || isOutranked(record, held)
    ? withEarlier({ ...record, failedFixes }, fix, "outranked")
    : withFix({ ...record, failedFixes }, fix);
}

function applyCorrection(record: ErrorRecord, correction: Corrected): ErrorRecord {
  const fix: StoredFix = { ...correction.fix, evidence: "reported", ...heldBy(correction) };
  return predatesFix(record, correction) ? withEarlier(record, fix, "outranked") : replacedBy(record, fix);
}

function applyVerdict(record: ErrorRecord, verdict: Judged): ErrorRecord {
  const { fix } = record;
  if (fix?.at !== verdict.fixAt) return record;
  if (verdict.held) return withFix(record, { ...fix, evidence: "reported", ...heldBy(verdict) });
  const returns = Array.from({ length: RETURNS_TO_CONDEMN }, (_, index) => fix.returns[index] ?? {});
  return { ...record, fix: { ...fix, watched: undefined, returns } };
}

function heldBy({ by, at }: MemoryEvent): Pick<StoredFix, "by" | "at" | "holders" | "returns"> {
  return { by, at, holders: [by.id], returns: [] };
}

function withFix(record: ErrorRecord, fix: StoredFix): ErrorRecord {
  const stored = record.fix;
  if (!stored || !isSameFix(stored, fix)) return replacedBy(record, fix);

  // Holding again restores the stored fix, and leaves the credit with its author.
  const isStillProved = stored.evidence === "observed" && stored.returns.length === 0;
  const { diff, command, commit, evidence } = fix;
  const proof = isStillProved ? {} : evidence === "observed" ? { evidence, diff, command, commit } : { evidence };
  const holders = [...new Set([...stored.holders, ...fix.holders])];
  const kind = isStillProved ? stored.kind : fix.kind;
  const failedFixes = failedBesides(record, stored, fix);
  return { ...record, fix: { ...stored, ...proof, kind, holders, returns: [] }, failedFixes };
}

function replacedBy(record: ErrorRecord, fix: StoredFix): ErrorRecord {
  return { ...withEarlier(record, record.fix, "replaced"), fix, failedFixes: failedBesides(record, fix) };
}

function failedBesides({ failedFixes }: ErrorRecord, ...held: FixText[]): ErrorRecord["failedFixes"] {
  return failedFixes.filter(({ text }) => !held.map(adviceOf).includes(text));
}

function withEarlier(record: ErrorRecord, fix: StoredFix | undefined, ended: (typeof ENDINGS)[number]): ErrorRecord {
  if (!fix) return record;
  const { evidence, by, at } = fix;
  const entry = { text: shorten(adviceOf(fix), HISTORY.chars), evidence, by, at, ended };
  return { ...record, earlierFixes: [entry, ...(record.earlierFixes ?? [])].slice(0, HISTORY.fixes) };
}
