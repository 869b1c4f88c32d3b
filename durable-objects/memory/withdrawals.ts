import type { Diagnosis } from "../../src/analysis/diagnosis.ts";
import { isWeak } from "../../src/core/errors/signature/sign.ts";
import { Failure } from "../../src/core/failure.ts";
import type { ErrorKey } from "../../src/core/memory/error-key.ts";
import type { Actor, MemoryEvent } from "../../src/core/memory/events.ts";
import { findRecord, findSameTest } from "../../src/core/memory/lookup.ts";
import { type Recollection, rankFixes, recollect } from "../../src/core/memory/recollection.ts";
import { findObstacle, findRetractedFix } from "../../src/core/memory/restoring.ts";
import { findFixAt } from "../../src/core/memory/stored-fixes.ts";
import { digestTest } from "../../src/core/memory/test-digests.ts";
import type { DoubleSends } from "./double-sends.ts";
import type { EventLog } from "./event-log.ts";
import type { MemoryStore } from "./memory-store.ts";

export type Withdrawal = "retracted" | "forgotten";
/** `fix` is the one that was retracted or restored, and `fix_number` names it. */
export type ChangedError = Recollection & { signature: string; headline: string; fix_number: number | undefined };

/**
 * Retracts and restores fixes, and deletes errors and sessions from memory, parked events and answers kept for a retry.
 */
export class Withdrawals {
  readonly #store: MemoryStore;
  readonly #log: EventLog;
  readonly #doubleSends: DoubleSends<Diagnosis>;

  constructor(store: MemoryStore, log: EventLog, doubleSends: DoubleSends<Diagnosis>) {
    this.#store = store;
    this.#log = log;
    this.#doubleSends = doubleSends;
  }

  /**
   * Returns what memory held until now, or undefined when there is no fix to retract or no error to forget. `fixAt`
   * names the fix to retract, by default the best one. That fix is the answer's `fix`.
   */
  withdraw(actor: Actor, error: ErrorKey, type: Withdrawal, fixAt?: number): ChangedError | undefined {
    this.#log.upgrade.refuseIfDue();
    const { signature } = findRecord(error, this.#store);
    const record = this.#store.record(signature);
    const at = Date.now();
    const fix = record && (fixAt === undefined ? rankFixes(record, at)[0] : findFixAt(record, fixAt));
    if (!record || (type === "retracted" && !fix)) return undefined;
    if (type === "retracted") this.#log.commit({ ...actor, type, signature, at, fixAt: fix?.at });
    else for (const stored of new Set([signature, ...this.#findSignatures(error)])) this.#forget(actor, stored, at);
    return { signature, headline: record.headline, fix_number: fix?.at, ...recollect(record, at, fix) };
  }

  /** Returns what memory holds afterwards, or undefined with no such fix. By default it is the last to be retracted. */
  restoreFix(actor: Actor, error: ErrorKey, fixAt?: number): ChangedError | undefined {
    this.#log.upgrade.refuseIfDue();
    for (const signature of [findRecord(error, this.#store).signature, ...this.#findSignatures(error)]) {
      const record = this.#store.record(signature);
      const fix = findRetractedFix(record, fixAt)?.fix;
      if (!record || !fix) continue;
      const obstacle = findObstacle(record, fix);
      if (obstacle) throw new Failure("invalid_argument", `The fix was not restored. ${obstacle}`);
      const at = Date.now();
      const after = this.#log.commit({ ...actor, type: "restored", signature, at, fixAt: fix.at });
      const known = recollect(after, at, findFixAt(after, fix.at));
      return { signature, headline: record.headline, fix_number: fix.at, ...known };
    }
    return undefined;
  }

  /** Leaves the error's memory as if the session had never existed. */
  async removeSession(actor: Actor, storedSignature: string, sessionId: string): Promise<void> {
    // Fails first during an outage, so that retries do not pile up tombstones.
    await this.#log.flush();
    const signature = this.#store.currentSignature(storedSignature, sessionId);
    this.#dropCopies((event) => event.type === "journaled" && event.sessionId === sessionId);
    this.#log.append({ ...actor, type: "unjournaled", signature, sessionId, at: Date.now() });
    await this.#log.refold(actor, this.#store.formerErrors.withRelated(signature));
  }

  /** One failure of a test can be stored under several signatures, and any that is left would answer for its text. */
  #findSignatures(error: ErrorKey): string[] {
    const own = this.#store.record(error.signature) ? [error.signature] : [];
    return [...own, ...findSameTest(error, this.#store)];
  }

  #forget(actor: Actor, signature: string, at: number): void {
    this.#dropCopies((event) => event.signature === signature);
    const test = isWeak(signature) ? undefined : digestTest(this.#store.index.readGist(signature));
    this.#log.commit({ ...actor, type: "forgotten", signature, at, test });
  }

  #dropCopies(isDeleted: (event: MemoryEvent) => boolean): void {
    this.#log.outbox.dropParked(isDeleted);
    this.#doubleSends.clear();
  }
}
