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
  const isHarmless = (candidate: MemoryEvent): boolean =>
    records.every((record) => keepsOthersFixes(record, candidate));
  if (isHarmless(event)) return event;
  // It still counts as a sighting, but not as a return of any fix.
  if (event.type === "sighted") return { ...event, presences: [], isFurther: true };
  if (event.type !== "retracted" || !records[0]) return undefined;
  // A retraction of every fix still ends its author's own.
  const own = findFixesForEvent(event, records[0]).find(({ by }) => by.id === event.by.id);
  const narrowed = own && { ...event, fixAt: own.at, formerSignatures: undefined, formerFixAt: undefined };
  return narrowed && isHarmless(narrowed) ? narrowed : undefined;
}

function keepsOthersFixes(record: ErrorRecord, event: MemoryEvent): boolean {
  const after = applyEvent(record, event);
  const isNewFix = event.type === "observed" || event.type === "reported" || event.type === "journaled";
  // A new fix takes the place of one that is known not to work, however it arrives.
  const isReplaced = (fix: StoredFix): boolean =>
    isNewFix && fixState(fix) === "anti_pattern" && !findFixAt(after, fix.at);
  const describe = (fixes: StoredFix[]): string => {
    const others = fixes.filter((fix) => fix.by.id !== event.by.id && !isReplaced(fix));
    return JSON.stringify(others.toSorted((a, b) => a.at - b.at).map(listStanding));
  };
  return describe(allFixes(record)) === describe(allFixes(after));
}

function listStanding({ at, by, isRejected, returns, holders, watched, evidence, text, diff }: StoredFix): unknown[] {
  return [at, by.id, isRejected, returns, holders, watched, evidence, text, diff];
}
