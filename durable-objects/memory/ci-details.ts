import { describeHistory, type History } from "../../src/core/ci/history.ts";
import type { ErrorRun } from "../../src/core/ci/runs.ts";
import { isWeak } from "../../src/core/errors/signature/sign.ts";
import type { ErrorKey } from "../../src/core/memory/error-key.ts";
import { findTested } from "../../src/core/memory/lookup.ts";
import type { ErrorRecord } from "../../src/core/memory/record.ts";
import type { MemoryStore } from "./memory-store.ts";

/** What CI has seen of one error, for a person to read. */
export interface CiDetails {
  /** What a lookup says. A weak signature has none, since its runs may be those of several bugs. */
  history: History | undefined;
  /** The newest commit's first. */
  runs: ErrorRun[];
}

/** Undefined where CI reports nothing. */
export function readCiDetails(
  store: MemoryStore,
  key: ErrorKey,
  record: ErrorRecord,
  now: number,
): CiDetails | undefined {
  const latest = store.readLatestRun();
  if (!latest) return undefined;
  const tested = findTested(key, store, { signature: key.signature, record });
  const runs = store.ci.readError(tested.signature)?.runs ?? [];
  return {
    history: isWeak(key.signature) ? undefined : describeHistory(tested.record?.ci, latest, now),
    runs: runs.filter(({ isPending }) => !isPending).toReversed(),
  };
}
