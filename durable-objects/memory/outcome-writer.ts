import { isWeak } from "../../src/core/errors/signature/sign.ts";
import { newLogId } from "../../src/core/ids.ts";
import { isSameFix } from "../../src/core/memory/advice.ts";
import type { Activity, Actor, Lesson, Report, Sighted } from "../../src/core/memory/events.ts";
import type { RunFailure } from "../../src/core/memory/failures.ts";
import type { FoundFix } from "../../src/core/memory/fit.ts";
import { interpretReport } from "../../src/core/memory/lesson.ts";
import { findWatchedFix, type LiveWatch } from "../../src/core/memory/live-watch.ts";
import { findRecord } from "../../src/core/memory/lookup.ts";
import { presencesOf } from "../../src/core/memory/recall.ts";
import { type Recollection, recollect } from "../../src/core/memory/recollection.ts";
import { type MemoryState, stateOf } from "../../src/core/memory/record.ts";
import { buildReviewEvent, type Review } from "../../src/core/memory/review.ts";
import { allFixes } from "../../src/core/memory/stored-fixes.ts";
import { printable } from "../../src/core/text/printable.ts";
import type { EventLog } from "./event-log.ts";
import { digestReport, type MemoryStore } from "./memory-store.ts";

/** Room for each offered fix to fail before one holds. */
const REPORTS_PER_LOG = 5;

export type WatchedRun = Pick<Sighted, "reproCommand" | "witness"> & { failures: RunFailure[] };

export interface ReportResult {
  signature: string;
  /** Absent when the report repeats an earlier one, or comes after the log was settled. */
  lesson: Lesson | undefined;
  /** The fix that held is stored behind another, which has stronger evidence. */
  isOutranked?: boolean;
  state: MemoryState;
}

/** Turns what people say of an error, and what their relays saw, into events. */
export class OutcomeWriter {
  readonly #store: MemoryStore;
  readonly #log: EventLog;

  constructor(store: MemoryStore, log: EventLog) {
    this.#store = store;
    this.#log = log;
  }

  /** Gives no receipt for a log that this project does not have. */
  report(actor: Actor, logId: string, report: Report): ReportResult | undefined {
    const log = this.#store.log(logId);
    if (!log) return undefined;
    const { signature, reports, settled } = log;
    if (settled || reports.includes(digestReport(report)) || reports.length >= REPORTS_PER_LOG) {
      return { signature, lesson: undefined, state: stateOf(this.#store.record(signature)) };
    }
    const lesson = interpretReport(report, log);
    const after = this.#log.commit({ ...actor, type: "reported", signature, logId, at: Date.now(), report, lesson });
    const isOutranked = lesson.held && after?.fix && !isSameFix(after.fix, lesson.held);
    return { signature, lesson, isOutranked, state: stateOf(after) };
  }

  /** Records each failure of a run on which no answer is given, and gives what memory now holds on the first. */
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
        presences: presencesOf(allFixes(record), found),
        filesRead: [],
        offered: [],
        engine: "evidence",
        at: Date.now(),
      });
      return isWeak(signature) ? undefined : after;
    });
    return recollect(first, Date.now());
  }

  /** A person's correction or verdict. False when memory says so already. */
  review(actor: Actor, signature: string, review: Review): boolean {
    this.#log.upgrade.refuseIfDue();
    const change = buildReviewEvent(review, this.#store.record(signature), Date.now());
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
    const strengthened = watches.filter((watch) => {
      const { signature, record } = findRecord(watch, this.#store);
      const fix = findWatchedFix(watch, record, actor.by.id);
      const page = printable(watch.page);
      return fix && this.#log.commit({ ...actor, type: "watched", signature, page, fixAt: fix.at, at: Date.now() });
    });
    return strengthened.length > 0;
  }
}
