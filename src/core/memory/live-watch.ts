import type { ErrorRecord } from "./record.ts";
import { allFixes, fixState, type StoredFix } from "./stored-fixes.ts";

/** Between a laptop's clock and the gateway's. */
const CLOCK_SKEW_MS = 60_000;

/** An error that a page had until `lastAt`, and has not had since the files changed and it was reloaded. */
export interface LiveWatch {
  signature: string;
  page: string;
  lastAt: number;
}

/** Only a fix that this person reported after the error last came can be the change that stopped it. */
export function findWatchedFix(
  { lastAt }: LiveWatch,
  record: ErrorRecord | undefined,
  userId: string,
): StoredFix | undefined {
  const fix = allFixes(record).find(({ by, at }) => by.id === userId && at >= lastAt - CLOCK_SKEW_MS);
  return fix && !fix.watched && fix.evidence === "reported" && fixState(fix) === "confirmed" ? fix : undefined;
}
