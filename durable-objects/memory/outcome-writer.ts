import { isWeak } from "../../src/core/errors/signature/sign.ts";
import { newLogId } from "../../src/core/ids.ts";
import { isSameFix } from "../../src/core/memory/advice.ts";
import type { Activity, Actor, Conclusion, Report, Sighted } from "../../src/core/memory/events.ts";
import type { RunFailure } from "../../src/core/memory/failures.ts";
import type { FoundFix } from "../../src/core/memory/fit.ts";
import { findWatchedFix, type LiveWatch } from "../../src/core/memory/live-watch.ts";
import { findRecord } from "../../src/core/memory/lookup.ts";
import { listFixPresences } from "../../src/core/memory/recall.ts";
import { type Recollection, recollect } from "../../src/core/memory/recollection.ts";
import { getMemoryState, type MemoryState } from "../../src/core/memory/record.ts";
import { interpretReport } from "../../src/core/memory/report.ts";
import { buildReviewEvent, type Review } from "../../src/core/memory/review.ts";
import { allFixes } from "../../src/core/memory/stored-fixes.ts";
import { printable } from "../../src/core/text/printable.ts";
import type { EventLog } from "./event-log.ts";
import { digestReport, type MemoryStore } from "./memory-store.ts";

/** Enough for every offered fix to be reported as failed before one works. */
const REPORTS_PER_LOG = 5;

export type WatchedRun = Pick<Sighted, "reproCommand" | "witness"> & { failures: RunFailure[] };

export interface ReportResult {
  signature: string;
  /** Absent when the report repeats an earlier one, or the log has a fix already. */
  lesson: Conclusion | undefined;
  /** The reported fix ranks below another, which has stronger evidence. */
  isOutranked?: boolean;
  state: MemoryState;
}

/** Turns reports, reviews and watched runs into events. */
export class OutcomeWriter {
  readonly #store: MemoryStore;
  readonly #log: EventLog;

  constructor(store: MemoryStore, log: EventLog) {
    this.#store = store;
    this.#log = log;
  }

  /** Returns undefined for a log that this project does not have. */
  report(actor: Actor, logId: string, report: Report): ReportResult | undefined {
    const log = this.#store.log(logId);
    if (!log) return undefined;
    const { signature, reports, settled } = log;
    if (settled || reports.includes(digestReport(report)) || reports.length >= REPORTS_PER_LOG) {
      return { signature, lesson: undefined, state: getMemoryState(this.#store.record(signature)) };
    }
    const lesson = interpretReport(report, log);
    const after = this.#log.commit({ ...actor, type: "reported", signature, logId, at: Date.now(), report, lesson });
    const isOutranked = lesson.held && after?.fix && !isSameFix(after.fix, lesson.held);
    return { signature, lesson, isOutranked, state: getMemoryState(after) };
  }

  /** Records a sighting of each failure in a run, with no diagnosis. Returns what memory now holds on the first. */
  sightRun(actor: Actor, { failures, ...run }: WatchedRun, found: FoundFix[]): Recollection {
    const counted = new Set<string>();
    const [first] = failures.map(({ headline, language, text, file, isFurther, ...key }) => {
      const { signature, record } = findRecord(key, this.#store);
      if (counted.has(signature)) return record;
      counted.add(signature);
      const after = this.#log.commit({
        ...actor,
        ...run,
        type: "sighted",
        signature,
        headline,
        language,
        text,
        file,
        isFromRun: true,
        isFurther,
        logId: newLogId(actor.projectId),
        presences: listFixPresences(allFixes(record), found),
        filesRead: [],
        offered: [],
        engine: "evidence",
        at: Date.now(),
      });
      return isWeak(signature) ? undefined : after;
    });
    return recollect(first, Date.now());
  }

  /** Records a person's correction or verdict. Returns false when it would change nothing. */
  review(actor: Actor, signature: string, review: Review): boolean {
    this.#log.upgrade.refuseIfDue();
    const change = buildReviewEvent(review, this.#store.record(signature), Date.now());
    if (change) this.#log.commit({ ...actor, ...change, signature });
    return change !== undefined;
  }

  /**
   * Ignored for an error that memory does not hold, since nobody could then delete the note by forgetting the error.
   */
  note(actor: Actor, signature: string, activity: Activity): void {
    if (this.#store.record(signature))
      this.#log.commit({ ...actor, type: "noted", signature, activity, at: Date.now() });
  }

  /**
   * Marks the fixes after which a live page stopped having its error, and returns whether there were any. A repeat
   * changes nothing.
   */
  watch(actor: Actor, watches: LiveWatch[]): boolean {
    const strengthened = watches.filter((watch) => {
      const { signature, record } = findRecord(watch, this.#store);
      const fix = findWatchedFix(watch, record, actor.by.id);
      const page = printable(watch.page);
      return fix && this.#log.commit({ ...actor, type: "watched", signature, page, fixAt: fix.at, at: Date.now() });
    });
    return strengthened.length > 0;
  }
}
