import { findPatch, formatFix } from "./advice.ts";
import type { Sighted } from "./events.ts";
import { type FoundFix, fitToCheckout } from "./fit.ts";
import { findRecord, type Lookup, lookUp, type MemoryReader, type PreviousAnswer, type Query } from "./lookup.ts";
import { listRecentFailures, mayOffer } from "./recollection.ts";
import { allFixes, fixState, type StoredFix } from "./stored-fixes.ts";

/** What memory gives an analysis: a lookup's answer, and facts that a lookup does not show. */
export interface Recall {
  memory: Lookup;
  /** The stored fixes that may be recommended to a checkout that lacks them. */
  offerable: StoredFix[];
  /** Fixes that failed this week, and stored ones that are in doubt. */
  avoid: string[];
  wrongCauses: string[];
  previous: PreviousAnswer | undefined;
}

/** The same, for one checkout. */
export interface FittedRecall extends Recall {
  /** The leading fix, when it may be recommended here. */
  trusted: StoredFix | undefined;
}

export function recall(query: Query, reader: MemoryReader, now: number): Recall {
  const { record } = findRecord(query, reader);
  const fixes = allFixes(record);
  const offerable = fixes.filter((fix) => record && mayOffer(fix, record, now));
  const demoted = fixes.filter((fix) => !offerable.includes(fix) && fixState(fix) !== "confirmed");
  return {
    memory: lookUp(query, reader, now),
    offerable,
    avoid: [...demoted.map(formatFix), ...(record ? listRecentFailures(record, now) : []).map(({ text }) => text)],
    wrongCauses: record?.ruledOut?.map(({ text }) => text) ?? [],
    previous: record?.lastLogId === undefined ? undefined : reader.answer(record.lastLogId),
  };
}

/** A fix that is in the checkout already is no answer to the error. */
export function fitRecall(known: Recall, found: FoundFix[]): FittedRecall {
  const memory = fitToCheckout(known.memory, found);
  const lead = known.offerable.find((fix) => memory.fix && formatFix(fix) === formatFix(memory.fix));
  const applied = known.offerable.filter((fix) => fix.kind === "code" && findPresence(found, fix) === "present");
  const trusted = lead && !applied.includes(lead) ? lead : undefined;
  return { ...known, memory, trusted, avoid: [...applied.map(formatFix), ...known.avoid] };
}

/** Whether the checkout has each fix that it looked for, as a sighting stores it. */
export function listFixPresences(fixes: StoredFix[], found: FoundFix[]): NonNullable<Sighted["presences"]> {
  return fixes.flatMap((fix) => {
    const presence = findPresence(found, fix);
    return presence ? { fixAt: fix.at, presence } : [];
  });
}

function findPresence(found: FoundFix[], fix: StoredFix): Sighted["presence"] {
  return found.find(({ patch }) => patch === findPatch(fix))?.presence.presence;
}
