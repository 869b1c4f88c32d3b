import { type ErrorRecord, type MemoryState, stateOf } from "./record.ts";
import { allFixes, fixState } from "./stored-fixes.ts";

/** As much of an error's record as finding patterns needs. */
export interface Brief {
  signature: string;
  headline: string;
  file: string | undefined;
  state: MemoryState;
  /** A fix was stored, and the error came back in a checkout that had it. */
  hasRegressed: boolean;
}

export function buildBrief(signature: string, record: ErrorRecord, namedFile: string | undefined): Brief {
  const { headline, file = namedFile } = record;
  const hasRegressed = allFixes(record).some((fix) => fixState(fix) !== "confirmed");
  return { signature, headline, file, state: stateOf(record), hasRegressed };
}
