import type { Diagnosis } from "../../src/analysis/diagnosis.ts";
import type { Actor, MemoryEvent } from "../../src/core/memory/events.ts";
import { type Recollection, recollect } from "../../src/core/memory/recollection.ts";
import type { DoubleSends } from "./double-sends.ts";
import type { EventLog } from "./event-log.ts";
import type { MemoryStore } from "./memory-store.ts";

export type Withdrawal = "retracted" | "forgotten";
export type Withdrawn = Recollection & { headline: string };

/** Takes things back out of memory. What is deleted also leaves the parked events and the answers kept for a retry. */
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
   * Gives what memory held until now, and changes nothing when that has no fix to retract or no error to forget.
   * With `fixAt`, no fix but that one is retracted.
   */
  withdraw(actor: Actor, signature: string, type: Withdrawal, fixAt?: number): Withdrawn | undefined {
    const record = this.#store.record(signature);
    if (!record || (type === "retracted" && !record.fix)) return undefined;
    if (fixAt !== undefined && record.fix?.at !== fixAt) return undefined;
    if (type === "forgotten") this.#dropCopies((event) => event.signature === signature);
    this.#log.commit({ ...actor, type, signature, at: Date.now() });
    return { headline: record.headline, ...recollect(record, Date.now()) };
  }

  /** Leaves the error's memory as if the session had never been. */
  async unjournal(actor: Actor, signature: string, sessionId: string): Promise<void> {
    this.#dropCopies((event) => event.type === "journaled" && event.sessionId === sessionId);
    this.#log.append({ ...actor, type: "unjournaled", signature, sessionId, at: Date.now() });
    await this.#log.refold({ ...actor, signature });
  }

  #dropCopies(isDeleted: (event: MemoryEvent) => boolean): void {
    this.#log.outbox.dropParked(isDeleted);
    this.#doubleSends.clear();
  }
}
