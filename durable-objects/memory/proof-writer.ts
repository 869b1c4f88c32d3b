import { isWeak } from "../../src/core/errors/signature/sign.ts";
import type { ErrorKey } from "../../src/core/memory/error-key.ts";
import type { Actor, Observed } from "../../src/core/memory/events.ts";
import { findRecord } from "../../src/core/memory/lookup.ts";
import { type Observation, removeOtherErrors } from "../../src/core/memory/observation.ts";
import { type Recollection, showFix } from "../../src/core/memory/recollection.ts";
import { findSameFix, fixState, isRetractedSince } from "../../src/core/memory/stored-fixes.ts";
import type { EventLog } from "./event-log.ts";
import type { MemoryStore } from "./memory-store.ts";

/** A proved fix as it is now stored. */
export interface Learned extends Pick<Recollection, "state" | "fix"> {
  proof: string;
  headline: string;
  signature: string;
  /** The fix's time, by which it can be retracted. Absent when the proof only confirmed somebody else's fix. */
  fixAt: number | undefined;
}

/** Stores proofs as observed fixes. */
export class ProofWriter {
  readonly #store: MemoryStore;
  readonly #log: EventLog;

  constructor(store: MemoryStore, log: EventLog) {
    this.#store = store;
    this.#log = log;
  }

  /** Returns each observation's stored fix, or undefined where it was not stored. A repeat changes nothing. */
  observe(actor: Actor, observations: Observation[], logId?: string): (Learned | undefined)[] {
    // Decided before any is stored, since storing one gives its error a record.
    const allowed = observations.map((observation) => this.#withoutForgotten(observation));
    const logIds = observations.map((observation) => observation.logId ?? logId);
    return allowed.map((observation, index) => {
      const isFirstOfLog = logIds.indexOf(logIds[index]) === index;
      return observation && this.#write(actor, { ...observation, logId: logIds[index] }, isFirstOfLog);
    });
  }

  #write(actor: Actor, observation: Observation, isFirstOfLog: boolean): Learned | undefined {
    const { proof, headline, text, file, fix, logId } = observation;
    const { signature } = findRecord(observation, this.#store);
    if (isRetractedSince(this.#store.record(signature), fix, observation.failedAt)) return undefined;
    const logged = logId === undefined ? undefined : this.#store.log(logId)?.signature;
    // A log with a weak signature cannot be matched by signature, so it is taken to be about its command's first
    // failure.
    const settles = logged === signature || (isFirstOfLog && logged !== undefined && isWeak(logged));
    const about = { signature, headline, text, file, logId: settles ? logId : undefined };
    const proofId = `${proof}_${observation.signature.slice(-16)}`;
    const event: Observed = { ...actor, ...about, type: "observed", proofId, fix, at: Date.now() };
    // Earlier releases stored a proof under its id alone.
    const isRepeat =
      this.#store.appliedEvents.has(event) || this.#store.appliedEvents.has({ ...event, proofId: proof });
    const stored = findSameFix(isRepeat ? this.#store.record(signature) : this.#log.commit(event), fix);
    if (!stored) return undefined;
    const fixAt = stored.by.id === actor.by.id ? stored.at : undefined;
    return { proof, headline, signature, fixAt, state: fixState(stored), fix: showFix(stored) };
  }

  #withoutForgotten(observation: Observation): Observation | undefined {
    const isForgotten = (error: ErrorKey): boolean => this.#isForgottenSince(error, observation.failedAt);
    if (isForgotten(observation)) return undefined;
    return { ...observation, text: removeOtherErrors(observation, observation.otherErrors.filter(isForgotten)) };
  }

  /** Where the failure's time is unknown, a record shows that the error has been seen again since it was forgotten. */
  #isForgottenSince(error: ErrorKey, failedAt: number | undefined): boolean {
    const { signature } = findRecord(error, this.#store);
    const record = this.#store.record(signature);
    const { tombstones } = this.#store;
    const times = [
      ...tombstones.timesBySignature([error.signature, signature]),
      // A record that is older than the tombstone was not forgotten, so it is another error, however alike the digests
      // are.
      ...tombstones.timesByTest(error).filter((at) => !record || at <= record.firstSeenAt),
    ];
    return times.some((at) => (failedAt === undefined ? !record : failedAt <= at));
  }
}
