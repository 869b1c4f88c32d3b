import type { MemoryEvent } from "../memory/events.ts";
import { applyEvent, type ErrorRecord } from "../memory/record.ts";
import { allFixes, findFixAt, findFixesForEvent, fixState, type StoredFix } from "../memory/stored-fixes.ts";

// A contribution is history that someone imports under their own name. It happened elsewhere, with no knowledge of
// their teammates' fixes, so it may add fixes and never retracts, replaces or judges a teammate's.

/**
 * The event, or as much of it as leaves other people's fixes alone, if any. `records` has each error that it would
 * change, its own first.
 */
export function limitToOwnFixes(event: MemoryEvent, records: ErrorRecord[]): MemoryEvent | undefined {
  const isHarmless = (candidate: MemoryEvent): boolean => records.every((record) => keepsOthersFixes(record, candidate));
  if (isHarmless(event)) return event;
  const narrowed = narrow(event, records[0]);
  return narrowed && isHarmless(narrowed) ? narrowed : undefined;
}

function keepsOthersFixes(record: ErrorRecord, event: MemoryEvent): boolean {
  const after = applyEvent(record, event);
  const isNewFix = event.type === "observed" || event.type === "reported" || event.type === "journaled";
  return allFixes(record).every((fix) => {
    if (fix.by.id === event.by.id) return true;
    const now = findFixAt(after, fix.at);
    // A new fix takes the place of one that is known not to work, however it arrives.
    if (!now) return isNewFix && fixState(fix) === "anti_pattern";
    return describeStanding(now) === describeStanding(fix);
  });
}

function describeStanding({ by, isRejected = false, returns, watched, evidence, text, diff }: StoredFix): string {
  return JSON.stringify([by.id, isRejected, returns.length, watched, evidence, text, diff]);
}

/** A sighting still counts, though against no fix. A retraction of every fix still ends its author's own. */
function narrow(event: MemoryEvent, record: ErrorRecord | undefined): MemoryEvent | undefined {
  if (event.type === "sighted") return { ...event, presences: [], isFurther: true };
  if (event.type !== "retracted" || !record) return undefined;
  const own = findFixesForEvent(event, record).find(({ by }) => by.id === event.by.id);
  return own && { ...event, fixAt: own.at, formerSignatures: undefined, formerFixAt: undefined };
}
