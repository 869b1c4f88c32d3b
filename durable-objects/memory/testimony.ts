import { newLogId } from "../../src/core/ids.ts";
import { patchOf } from "../../src/core/memory/advice.ts";
import type { Activity, Actor, Lesson, MemoryEvent, Report, Sighted } from "../../src/core/memory/events.ts";
import { lessonOf } from "../../src/core/memory/lesson.ts";
import { type LiveWatch, vouchesFor } from "../../src/core/memory/live-watch.ts";
import type { Observation } from "../../src/core/memory/observation.ts";
import type { FoundFix } from "../../src/core/memory/recall.ts";
import { type Recollection, recollect } from "../../src/core/memory/recollection.ts";
import { isOutranked, type MemoryState, stateOf } from "../../src/core/memory/record.ts";
import { changeFor, type Review } from "../../src/core/memory/review.ts";
import { printable } from "../../src/core/text/printable.ts";
import type { EventLog } from "./event-log.ts";
import { fingerprint, type MemoryStore } from "./memory-store.ts";

/** Room for each offered fix to fail before one holds. */
const REPORTS_PER_LOG = 5;

export type WatchedRun = Pick<Sighted, "signature" | "headline" | "language" | "text" | "reproCommand" | "witness">;

export interface Receipt {
  signature: string;
  /** Absent when the report repeats an earlier one, or comes after the log was settled. */
  lesson: Lesson | undefined;
  /** The fix that held was kept as history, since an observed one stands. */
  isOutranked?: boolean;
  state: MemoryState;
}

/** Turns what people say of an error, and what their relays saw, into events. */
export class Testimony {
  readonly #store: MemoryStore;
  readonly #log: EventLog;

  constructor(store: MemoryStore, log: EventLog) {
    this.#store = store;
    this.#log = log;
  }

  /** Gives no receipt for a log that this project does not have. */
  report(actor: Actor, logId: string, report: Report): Receipt | undefined {
    const log = this.#store.log(logId);
    if (!log) return undefined;
    const { signature, reports, settled } = log;
    if (settled || reports.includes(fingerprint(report)) || reports.length >= REPORTS_PER_LOG) {
      return { signature, lesson: undefined, state: stateOf(this.#store.record(signature)) };
    }
    const lesson = lessonOf(report, log);
    const outranked = lesson.held && isOutranked(this.#store.record(signature), lesson.held);
    const after = this.#log.commit({ ...actor, type: "reported", signature, logId, at: Date.now(), report, lesson });
    return { signature, lesson, isOutranked: outranked, state: stateOf(after) };
  }

  /** Stores proofs as observed fixes, and gives the first one's lookup. A repeat changes nothing. */
  observe(actor: Actor, observations: Observation[], logId?: string): Recollection | undefined {
    const records = observations.map((observation) => {
      const { signature } = observation;
      const settles = logId !== undefined && this.#store.log(logId)?.signature === signature;
      const event: MemoryEvent = {
        ...actor,
        ...observation,
        type: "observed",
        logId: settles ? logId : undefined,
        at: Date.now(),
      };
      return this.#store.ledger.has(event) ? this.#store.record(signature) : this.#log.commit(event);
    });
    return records[0]?.fix && recollect(records[0], Date.now());
  }

  /** A failure that `dejabug run` watched. `found` counts only if it is about the fix that is stored now. */
  sightRun(actor: Actor, run: WatchedRun, found: FoundFix | undefined): MemoryState {
    const fix = this.#store.record(run.signature)?.fix;
    const presence = fix && found && patchOf(fix) === found.patch ? found.presence.presence : undefined;
    const logId = newLogId(actor.projectId);
    const blank = { filesRead: [], offered: [], engine: "evidence" } satisfies Partial<Sighted>;
    return stateOf(
      this.#log.commit({
        ...actor,
        ...run,
        ...blank,
        type: "sighted",
        isFromRun: true,
        logId,
        presence,
        at: Date.now(),
      }),
    );
  }

  /** A person's correction or verdict. False when memory says so already. */
  review(actor: Actor, signature: string, review: Review): boolean {
    const change = changeFor(review, this.#store.record(signature), Date.now());
    if (change) this.#log.commit({ ...actor, ...change, signature });
    return change !== undefined;
  }

  /** Only of an error that memory holds, since no other could be forgotten. */
  note(actor: Actor, signature: string, activity: Activity): void {
    if (this.#store.record(signature))
      this.#log.commit({ ...actor, type: "noted", signature, activity, at: Date.now() });
  }

  /** True when one of them strengthened a fix. A repeat changes nothing. */
  watch(actor: Actor, watches: LiveWatch[]): boolean {
    const telling = watches.filter((watch) => vouchesFor(watch, this.#store.record(watch.signature), actor.by.id));
    for (const { signature, page } of telling)
      this.#log.commit({ ...actor, type: "watched", signature, page: printable(page), at: Date.now() });
    return telling.length > 0;
  }
}
