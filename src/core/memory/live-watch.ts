import { type ErrorRecord, stateOf } from "./record.ts";

/** Between a laptop's clock and the gateway's. */
const CLOCK_SKEW_MS = 60_000;

/** An error that a page had until `lastAt`, and has not had since the files changed and it was reloaded. */
export interface LiveWatch {
  signature: string;
  page: string;
  lastAt: number;
}

/** Only a fix that this person reported after the error last came can be the change that stopped it. */
export function vouchesFor({ lastAt }: LiveWatch, record: ErrorRecord | undefined, userId: string): boolean {
  const fix = record?.fix;
  if (!fix || fix.watched || fix.evidence !== "reported" || stateOf(record) !== "confirmed") return false;
  return fix.by.id === userId && fix.at >= lastAt - CLOCK_SKEW_MS;
}
