import * as z from "zod";
import { FixOrigin } from "../ci/runs.ts";
import { Person } from "../principal.ts";
import { shorten } from "../text/printable.ts";
import { digestChange, formatFix, isPartOfFix, isSameFix } from "./advice.ts";
import { CheckoutState, FixText, type MemoryEvent, type Sighted } from "./events.ts";

// One symptom can have several causes, so an error keeps every fix that held, each with its own state.

/** Best first. */
export const FIX_STATES = ["confirmed", "unproven", "anti_pattern"] as const;
export type FixState = (typeof FIX_STATES)[number];

export const EVIDENCE = ["reported", "observed"] as const;

/** Why a fix left the record. An `outranked` one never entered: it is a correction imported after a newer fix. */
export const ENDINGS = ["replaced", "retracted", "outranked"] as const;
type Ending = (typeof ENDINGS)[number];

/** A record is one row, which every lookup of its error reads. */
export const KEPT = { fixes: 10, chars: 200_000 };
/** `fixes` of the retracted ones, and as many of the rest. `wholeChars` is for all together. */
const HISTORY = { fixes: 10, chars: 500, wholeChars: 200_000 };
const RETURNS_FOR_ANTI_PATTERN = 2;

const StoredFix = FixText.extend({
  evidence: z.enum(EVIDENCE),
  /** Of an observed fix: what passed, and on top of which commit. */
  command: z.string().optional(),
  commit: z.string().optional(),
  /** Of an observed fix, as its event says. */
  controlled: z.boolean().optional(),
  ci: FixOrigin.optional(),
  /** Of a reported fix: the live page on which its error stopped. */
  watched: z.string().optional(),
  by: Person,
  /** When it was stored. No two fixes of one error share it, so it also names the fix. */
  at: z.number(),
  /** The users who reported this fix or were handed it. Only they can be presumed to have it. */
  holders: z.array(z.string()),
  /** One entry for each time the error came back. */
  returns: z.array(CheckoutState),
  /** A person said that it did not hold. */
  isRejected: z.boolean().optional(),
  /** Who last undid its retraction, and when. */
  restored: z.object({ by: Person, at: z.number() }).optional(),
  /** Its time under each signature that an earlier release stored it under. */
  formerTimes: z.record(z.string(), z.number()).optional(),
});
export type StoredFix = z.infer<typeof StoredFix>;

const Retraction = z.object({
  by: Person,
  at: z.number(),
  /** A digest of the fix's change. */
  change: z.string(),
  /** The times of the error's fixes until then, best first. */
  order: z.array(z.number()),
});
export type Retraction = z.infer<typeof Retraction>;

/** Its `text` is the start of its words and changed lines. */
const EarlierFix = StoredFix.pick({ text: true, evidence: true, by: true, at: true }).extend({
  ended: z.enum(ENDINGS),
  /** As it last stood, while the record has room for it. */
  whole: StoredFix.optional(),
  /** One that was stored without its whole fix may have only its time and digest. */
  retraction: Retraction.partial({ by: true, order: true }).optional(),
});
type EarlierFix = z.infer<typeof EarlierFix>;

type ProvedFix = FixText & Pick<StoredFix, "controlled">;

/** The part of an error's record that holds its fixes. */
export const Fixes = z.object({
  /** The best, where nothing is known of the caller's checkout. */
  fix: StoredFix.optional(),
  otherFixes: z.array(StoredFix).optional(),
  /** The last to end comes first. */
  earlierFixes: z.array(EarlierFix).optional(),
});
export type Fixes = z.infer<typeof Fixes>;

/** Best first. */
export function allFixes(fixes: Fixes | undefined): StoredFix[] {
  return fixes?.fix ? [fixes.fix, ...(fixes.otherFixes ?? [])] : [];
}

export function findFixAt(fixes: Fixes | undefined, at: number | undefined): StoredFix | undefined {
  return allFixes(fixes).find((fix) => fix.at === at);
}

/**
 * The stored fix that equals this one. An uncontrolled fix also matches a controlled one that it contains, since the
 * rest is unrelated edits.
 */
export function findSameFix(fixes: Fixes | undefined, fix: ProvedFix): StoredFix | undefined {
  const all = allFixes(fixes);
  const isTrimmedVersion = (stored: StoredFix): boolean =>
    fix.controlled === false && !!stored.controlled && fixState(stored) === "confirmed" && isPartOfFix(stored, fix);
  return all.find((stored) => isSameFix(stored, fix)) ?? all.find(isTrimmedVersion);
}

/** An error that comes back may have another cause, so returns alone never make an observed fix an `anti_pattern`. */
export function fixState({ isRejected, returns, evidence }: StoredFix): FixState {
  if (isRejected) return "anti_pattern";
  if (returns.length === 0) return "confirmed";
  return evidence === "observed" || returns.length < RETURNS_FOR_ANTI_PATTERN ? "unproven" : "anti_pattern";
}

/** CI learned it away from the default branch, where anybody may have written it, and nobody has proved it since. */
function isUnmerged({ ci }: StoredFix): boolean {
  return ci?.isDefault === false;
}

/** The fixes that an event is about, best first. If it names none, all that existed at its time. */
export function findFixesForEvent(event: MemoryEvent, fixes: Fixes): StoredFix[] {
  const former = event.formerSignatures?.at(-1);
  const fixAt = "fixAt" in event ? event.fixAt : undefined;
  return allFixes(fixes).filter((fix) => {
    if (former !== undefined) return event.formerFixAt !== undefined && fix.formerTimes?.[former] === event.formerFixAt;
    return fixAt === undefined ? !predates(event, fix) : fix.at === fixAt;
  });
}

/** An import brings old events, which must not displace, retract or demote what has been learned since. */
export function predates({ type, origin, at }: MemoryEvent, fix: Pick<StoredFix, "at">): boolean {
  return (type === "journaled" || origin !== undefined) && at < fix.at;
}

export function newFix(fix: ProvedFix, evidence: StoredFix["evidence"], event: MemoryEvent): StoredFix {
  const { by, at } = event;
  const former = event.formerSignatures?.at(-1);
  const formerTimes = former === undefined ? undefined : { [former]: getFormerFixTime(event) };
  return { ...fix, evidence, by, at, holders: [by.id], returns: [], formerTimes };
}

/** The time that an earlier release gave this event's fix. One that was confirmed again kept its first time. */
export function getFormerFixTime({ type, at, formerFixAt }: MemoryEvent): number {
  return type === "corrected" ? at : (formerFixAt ?? at);
}

/** Stores a fix that worked. It comes first, unless a confirmed one has stronger evidence or is newer. */
export function addFix(fixes: Fixes, fix: StoredFix, event: MemoryEvent): Fixes {
  if (fix.controlled === false) return addUncontrolledFix(fixes, fix, event);
  const all = allFixes(fixes);
  const same = findSameFix(fixes, fix);
  // Earlier versions of this fix with unneeded edits. They are dropped, and not even kept as history.
  const isUncontrolled = (stored: StoredFix): boolean => stored.evidence === "observed" && !stored.controlled;
  const untrimmed = all.filter(
    (stored) => fix.controlled && isUncontrolled(stored) && !predates(event, stored) && isPartOfFix(fix, stored),
  );
  const kept = all.filter((stored) => !untrimmed.includes(stored));
  const isObsolete = (stored: StoredFix): boolean =>
    stored !== same && fixState(stored) === "anti_pattern" && !predates(event, stored) && wasKnownTo(event, stored);
  const others = kept
    .filter((stored) => stored !== same && !isObsolete(stored))
    .map((stored) => (same || fix.evidence !== "observed" ? stored : explainReturns(stored, event)));

  // Keeps the earlier version's time, since its author was given that as the way to retract it.
  const at = untrimmed.find(({ by }) => by.id === fix.by.id)?.at ?? fix.at;
  const added = same ? confirmAgain(same, fix) : withUniqueTime({ ...fix, at }, kept);
  const outranks = (stored: StoredFix): boolean =>
    strength(stored) > strength(added) || (strength(stored) === strength(added) && predates(event, stored));
  // An uncontrolled fix that was ranked behind a weaker one must not overtake it now.
  const firstOutranked = kept.findIndex((stored) => stored === same || !outranks(stored));
  const waiting = firstOutranked < 0 ? [] : kept.slice(firstOutranked).filter(({ controlled }) => controlled === false);
  const isAhead = (stored: StoredFix): boolean => outranks(stored) && !waiting.some(({ at }) => at === stored.at);
  const list = [...others.filter(isAhead), added, ...others.filter((stored) => !isAhead(stored))];
  return sortAndTrim(addToHistory(fixes, kept.filter(isObsolete), "replaced"), list);
}

/** The pass may have had another cause, so this fix goes behind the confirmed ones, and only where there is room. */
function addUncontrolledFix(fixes: Fixes, fix: StoredFix, event: MemoryEvent): Fixes {
  const all = allFixes(fixes);
  const same = findSameFix(fixes, fix);
  if (same && (isUnmerged(fix) || fixState(same) === "anti_pattern")) return fixes;
  // An unmerged fix changes no other, and gives up its place when there is no more room.
  const displaced = same || isUnmerged(fix) || all.length < KEPT.fixes ? undefined : all.find(isUnmerged);
  const kept = all.filter((stored) => stored !== displaced);
  const list = same
    ? all.map((stored) => (stored === same ? confirmAgain(same, fix) : stored))
    : [...kept.map((stored) => (isUnmerged(fix) ? stored : explainReturns(stored, event))), withUniqueTime(fix, all)];
  const arranged = sortAndTrim(addToHistory(fixes, displaced ? [displaced] : [], "replaced"), list);
  return allFixes(arranged).length === list.length ? arranged : fixes;
}

/** The error came back beside an observed fix because it had another cause, which `proof` has fixed. */
function explainReturns(stored: StoredFix, proof: MemoryEvent): StoredFix {
  const isExplained = stored.evidence === "observed" && !stored.isRejected && !predates(proof, stored);
  return isExplained ? { ...stored, returns: [] } : stored;
}

export function strength({ evidence, controlled }: StoredFix): number {
  return evidence === "reported" ? 0 : controlled ? 2 : 1;
}

/** A person's correction replaces `old`, and comes first. */
export function replaceFix(fixes: Fixes, old: StoredFix | undefined, fix: StoredFix): Fixes {
  const all = allFixes(fixes);
  const isGone = (stored: StoredFix): boolean => stored === old || isSameFix(stored, fix);
  const list = [withUniqueTime(fix, all), ...all.filter((stored) => !isGone(stored))];
  return sortAndTrim(addToHistory(fixes, all.filter(isGone), "replaced"), list);
}

/** `replaced` leave the record too, and were not themselves retracted. */
export function retractFixes(fixes: Fixes, retracted: StoredFix[], replaced: StoredFix[], event: MemoryEvent): Fixes {
  const all = allFixes(fixes);
  const retraction = { by: event.by, at: event.at, order: all.map(({ at }) => at) };
  const kept = all.filter((fix) => !retracted.includes(fix) && !replaced.includes(fix));
  return sortAndTrim(addToHistory(addToHistory(fixes, replaced, "replaced"), retracted, "retracted", retraction), kept);
}

/** Whether this change was retracted after its failure was last seen. Only a new failure may store it again. */
export function isRetractedSince(fixes: Fixes | undefined, fix: ProvedFix, failedAt = 0): boolean {
  const retractions = fixes?.earlierFixes?.flatMap(({ retraction }) => retraction ?? []) ?? [];
  const isRetracted = retractions.some(({ at, change }) => failedAt <= at && change === digestChange(fix));
  return isRetracted && !findSameFix(fixes, fix);
}

/** Unlinks fixes from one old signature. `ended` has those that had no other, and so should go. */
export function unlinkFormerSignature(
  fixes: Fixes,
  former: string,
  some: StoredFix[],
): { fixes: Fixes; ended: StoredFix[] } {
  const ended = some.filter(({ formerTimes = {} }) => Object.keys(formerTimes).join() === former);
  const leave = (fix: StoredFix): StoredFix => {
    const { [former]: time, ...formerTimes } = fix.formerTimes ?? {};
    return time !== undefined && some.includes(fix) && !ended.includes(fix) ? { ...fix, formerTimes } : fix;
  };
  return { fixes: changeFixes(fixes, leave), ended };
}

/** The same fix may be stored again under an old signature, and later events name it by its latest time. */
export function withFormerTimes(stored: StoredFix, { formerTimes: more }: StoredFix): StoredFix {
  if (!more) return stored;
  const formerTimes = { ...stored.formerTimes };
  for (const [former, at] of Object.entries(more)) formerTimes[former] = Math.max(at, formerTimes[former] ?? at);
  return { ...stored, formerTimes };
}

export function changeFixes(fixes: Fixes, change: (fix: StoredFix) => StoredFix): Fixes {
  return sortAndTrim(fixes, allFixes(fixes).map(change));
}

export function markRejected(fix: StoredFix): StoredFix {
  return { ...fix, isRejected: true, watched: undefined };
}

/**
 * A fix that works again is confirmed again, and its author keeps the credit. An observed fix keeps its proof unless a
 * person has rejected it, or the new proof is better.
 */
export function confirmAgain(stored: StoredFix, again: StoredFix): StoredFix {
  const isProved = stored.evidence === "observed" && !stored.isRejected;
  const gain = strength(again) - strength(stored);
  // What CI learned names commits, and a later run or a teammate's own proof has better ones to give, or none.
  const isOutdated = again.evidence === "observed" && (isUnmerged(stored) || (!!stored.ci && !!again.ci));
  const keepsProof = isProved && (gain < 0 || (gain === 0 && stored.returns.length === 0 && !isOutdated));
  const ci = again.ci ?? (isOutdated ? undefined : stored.ci);
  const { evidence, kind, diff, command, commit, controlled } = again;
  // An observed fix's text says how it was proved. A reported one's is its author's.
  const text = stored.evidence === "observed" && controlled !== undefined ? again.text : stored.text;
  const shown = evidence === "observed" ? { text, diff, command, commit, controlled } : { controlled: undefined };
  const proof = keepsProof ? {} : { evidence, kind, ...shown };
  const holders = [...new Set([...stored.holders, ...again.holders])];
  return { ...withFormerTimes(stored, again), ...proof, ci, holders, returns: [], isRejected: undefined };
}

/**
 * Counts a sighting as a return of the error for each fix that its checkout had. If the checkout lacked another fix,
 * that explains the error, and nothing is counted.
 */
export function countReturn(fixes: Fixes, sighting: Sighted): Fixes {
  const { by, witness, isFromRun, isFurther, presences } = sighting;
  const known = findFixesForEvent(sighting, fixes);
  const [lead] = known;
  const findPresence = (fix: StoredFix): Sighted["presence"] => {
    if (presences) return presences.find(({ fixAt }) => fixAt === fix.at)?.presence;
    return fix === lead ? sighting.presence : undefined;
  };
  const lacksOne = known.some((fix) => findPresence(fix) === "absent" && fixState(fix) !== "anti_pattern");

  return changeFixes(fixes, (fix) => {
    const presence = findPresence(fix);
    const isHolder = fix.holders.includes(by.id);
    // With no relay to check, a user is presumed to have a reported fix only if they wrote it or were given it.
    const isPresumed = isHolder && fix.evidence === "reported" && !isFurther;
    const hasFix = presence ? presence === "present" : isPresumed;
    const isCounted =
      fix.returns.length >= RETURNS_FOR_ANTI_PATTERN || fix.returns.some((it) => mayBeSameTree(it, witness));
    const isReturn = hasFix && known.includes(fix) && fix.kind === "code" && !lacksOne && !isCounted;
    return {
      ...fix,
      // The answer to this sighting hands the fix over, so only this person's next one can count against it.
      holders: fix === lead && !isHolder && !isFromRun && !isFurther ? [...fix.holders, by.id] : fix.holders,
      watched: isReturn ? undefined : fix.watched,
      returns: isReturn ? [...fix.returns, witness] : fix.returns,
    };
  });
}

export function addToHistory(fixes: Fixes, ended: StoredFix[], how: Ending, act?: Omit<Retraction, "change">): Fixes {
  if (ended.length === 0) return fixes;
  const entries = ended.map((fix) => {
    const { evidence, by, at } = fix;
    const retraction = act && { ...act, change: digestChange(fix) };
    return { text: shorten(formatFix(fix), HISTORY.chars), evidence, by, at, ended: how, whole: fix, retraction };
  });
  return { ...fixes, earlierFixes: trimHistory([...entries, ...(fixes.earlierFixes ?? [])]) };
}

/** Retracted fixes get room first, since only a whole one can be restored. */
function trimHistory(history: EarlierFix[]): EarlierFix[] {
  const retracted = history.filter(({ ended }) => ended === "retracted");
  const others = history.filter(({ ended }) => ended !== "retracted");
  const kept = [...retracted.slice(0, HISTORY.fixes), ...others.slice(0, HISTORY.fixes)];
  let room = HISTORY.wholeChars;
  const stayWhole = kept.filter(({ whole }) => {
    const size = JSON.stringify(whole ?? "").length;
    if (size > room) return false;
    room -= size;
    return true;
  });
  return history
    .filter((entry) => kept.includes(entry))
    .map((entry) => (stayWhole.includes(entry) ? entry : { ...entry, whole: undefined }));
}

/** Whether the fix was in the event's record at the time. Two old signatures can have merged into one record since. */
function wasKnownTo({ formerSignatures }: MemoryEvent, { formerTimes = {} }: StoredFix): boolean {
  return formerSignatures?.some((former) => former in formerTimes) ?? true;
}

function mayBeSameTree(a: CheckoutState, b: CheckoutState): boolean {
  return a.checkout !== undefined && a.checkout === b.checkout && (!a.tree || !b.tree || a.tree === b.tree);
}

export function withUniqueTime(fix: StoredFix, others: StoredFix[]): StoredFix {
  return others.some(({ at }) => at === fix.at) ? withUniqueTime({ ...fix, at: fix.at + 1 }, others) : fix;
}

/**
 * Sorts the list by state, and keeps the order within each. An unmerged fix is ahead only of those that did not hold.
 * Fixes past the limits move to the history.
 */
export function sortAndTrim(fixes: Fixes, list: StoredFix[]): Fixes {
  const findPlace = (each: StoredFix): number => {
    const state = fixState(each);
    return FIX_STATES.indexOf(state) + (isUnmerged(each) || state === "anti_pattern" ? FIX_STATES.length : 0);
  };
  const [fix, ...rest] = list.toSorted((a, b) => findPlace(a) - findPlace(b));
  let room = KEPT.chars;
  const others = rest.slice(0, KEPT.fixes - 1).filter((other) => {
    room -= JSON.stringify(other).length;
    return room >= 0;
  });
  const { earlierFixes } = addToHistory(fixes, rest.slice(others.length), "replaced");
  return { fix, otherFixes: others.length > 0 ? others : undefined, earlierFixes };
}
