import type { Presence } from "../fixes/presence.ts";
import { adviceOf, patchOf } from "./advice.ts";
import { type Lookup, lookUp, type MemoryReader, type PreviousAnswer, type Query } from "./lookup.ts";
import { isTrusted, recentFailures } from "./recollection.ts";
import type { StoredFix } from "./record.ts";

/** What memory gives an analysis: a lookup's answer, and what is not shown in one. */
export interface Recall {
  memory: Lookup;
  /** The stored fix, when it may be recommended. */
  trusted: StoredFix | undefined;
  /** Fixes that failed this week, and a stored one after which the error came back. */
  avoid: string[];
  wrongCauses: string[];
  previous: PreviousAnswer | undefined;
}

export interface FoundFix {
  patch: string;
  presence: Presence;
}

export function recall(query: Query, reader: MemoryReader, now: number): Recall {
  const record = reader.record(query.signature);
  const demoted = record?.fix?.returns.length ? [adviceOf(record.fix)] : [];
  return {
    memory: lookUp(query, reader, now),
    trusted: isTrusted(record, now) ? record?.fix : undefined,
    avoid: [...demoted, ...(record ? recentFailures(record, now) : []).map(({ text }) => text)],
    wrongCauses: record?.wrongCauses ?? [],
    previous: record?.lastLogId === undefined ? undefined : reader.answer(record.lastLogId),
  };
}

/** The same, once a relay has looked for `patch`. A fix that is already there is no answer to the error. */
export function withPresence(known: Recall, found: FoundFix | undefined): Recall {
  const { memory, trusted, avoid } = known;
  if (!found || !memory.fix || patchOf(memory.fix) !== found.patch) return known;
  const seen = { ...known, memory: { ...memory, fix: { ...memory.fix, ...found.presence } } };
  const isSpent = trusted?.kind === "code" && found.presence.presence === "present";
  return isSpent ? { ...seen, trusted: undefined, avoid: [adviceOf(trusted), ...avoid] } : seen;
}
