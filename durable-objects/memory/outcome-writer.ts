import { isFlaky } from "../../src/core/ci/history.ts";
import { isWeak } from "../../src/core/errors/signature/sign.ts";
import { newLogId } from "../../src/core/ids.ts";
import { isSameFix } from "../../src/core/memory/advice.ts";
import type { ErrorKey } from "../../src/core/memory/error-key.ts";
import type { Activity, Actor, Conclusion, Observed, Report, Sighted } from "../../src/core/memory/events.ts";
import type { RunFailure } from "../../src/core/memory/failures.ts";
import type { FoundFix } from "../../src/core/memory/fit.ts";
import { findRecord, findTested, listFixPresences } from "../../src/core/memory/lookup.ts";
import { type Observation, removeOtherErrors } from "../../src/core/memory/observation.ts";
import {
  buildReviewEvent,
  findWatchedFix,
  interpretReport,
  type LiveWatch,
  type Review,
} from "../../src/core/memory/outcomes.ts";
import { type Recollection, recollect, showFix } from "../../src/core/memory/recollection.ts";
import { getMemoryState, type MemoryState } from "../../src/core/memory/record.ts";
import { allFixes, findSameFix, fixState, isRetractedSince } from "../../src/core/memory/stored-fixes.ts";
import { printable } from "../../src/core/text/printable.ts";
import type { EventLog } from "./event-log.ts";
import { digestReport, type MemoryStore } from "./memory-store.ts";

/** Enough for every offered fix to be reported as failed before one works. */
const REPORTS_PER_LOG = 5;

export type WatchedRun = Pick<Sighted, "reproCommand" | "witness" | "isNoReturn"> & { failures: RunFailure[] };

export interface ReportResult {
  signature: string;
  /** Absent when the report repeats an earlier one, or the log has a fix already. */
  lesson: Conclusion | undefined;
  /** The reported fix ranks below another, which has stronger evidence. */
  isOutranked?: boolean;
  state: MemoryState;
}

/** A proved fix as it is now stored. */
export interface Learned extends Pick<Recollection, "state" | "fix"> {
  proof: string;
  headline: string;
  signature: string;
  /** The fix's time, by which it can be retracted. Absent when the proof only confirmed somebody else's fix. */
  fixAt: number | undefined;
}

/** Turns reports, reviews, watched runs and proofs into events. */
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
        isNoReturn: run.isNoReturn || this.isFlaky(key) || undefined,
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

  /** Whether CI has shown that one failure of this error, or one pass, may be chance. */
  isFlaky(key: ErrorKey): boolean {
    return isFlaky(findTested(key, this.#store).record?.ci, Date.now());
  }

  /** Records a person's correction or verdict. Returns false when it would change nothing. */
  review(actor: Actor, signature: string, review: Review): boolean {
    this.#log.upgrade.refuseIfDue();
    const change = buildReviewEvent(review, this.#store.record(signature), Date.now());
    if (change) this.#log.commit({ ...actor, ...change, signature });
    return change !== undefined;
  }

  /** Ignored for an error that memory lacks, since nobody could then delete the note by forgetting the error. */
  note(actor: Actor, signature: string, activity: Activity): void {
    if (this.#store.record(signature))
      this.#log.commit({ ...actor, type: "noted", signature, activity, at: Date.now() });
  }

  /** Marks the fixes after which a live page lost its error. True if there were any. A repeat changes nothing. */
  watch(actor: Actor, watches: LiveWatch[]): boolean {
    const strengthened = watches.filter((watch) => {
      const { signature, record } = findRecord(watch, this.#store);
      const fix = findWatchedFix(watch, record, actor.by.id);
      const page = printable(watch.page);
      return fix && this.#log.commit({ ...actor, type: "watched", signature, page, fixAt: fix.at, at: Date.now() });
    });
    return strengthened.length > 0;
  }

  /** Stores proofs. Returns each one's stored fix, or undefined where it was not stored. A repeat changes nothing. */
  observe(actor: Actor, observations: Observation[], logId?: string): (Learned | undefined)[] {
    // Decided before any is stored, since storing one gives its error a record.
    const allowed = observations.map((observation) => this.#withoutForgotten(observation));
    const logIds = observations.map((observation) => observation.logId ?? logId);
    return allowed.map((observation, index) => {
      const isFirstOfLog = logIds.indexOf(logIds[index]) === index;
      return observation && this.#writeProof(actor, { ...observation, logId: logIds[index] }, isFirstOfLog);
    });
  }

  #writeProof(actor: Actor, observation: Observation, isFirstOfLog: boolean): Learned | undefined {
    const { proof, headline, text, file, fix, logId } = observation;
    const { signature } = findRecord(observation, this.#store);
    if (isRetractedSince(this.#store.record(signature), fix, observation.failedAt)) return undefined;
    // A flake passes after any edit. Its real fix is stored by a control, or on somebody's word.
    if (!fix.controlled && this.isFlaky(observation)) return undefined;
    const logged = logId === undefined ? undefined : this.#store.log(logId)?.signature;
    // A weak signature matches nothing, so such a log is taken to be about its command's first failure.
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
    const times = [
      ...this.#store.tombstones.timesBySignature([error.signature, signature]),
      // A record older than the tombstone was not forgotten, so it is another error, however alike the digests.
      ...this.#store.tombstones.timesByTest(error).filter((at) => !record || at <= record.firstSeenAt),
    ];
    return times.some((at) => (failedAt === undefined ? !record : failedAt <= at));
  }
}
