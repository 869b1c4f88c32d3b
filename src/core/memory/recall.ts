import { adviceOf } from "./advice.ts";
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
