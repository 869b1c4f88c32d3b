import { DurableObject } from "cloudflare:workers";
import type { DebugRequest } from "../../src/analysis/request.ts";
import { type Result, toResult } from "../../src/core/failure.ts";
import { newLogId } from "../../src/core/ids.ts";
import type { Teaching } from "../../src/core/journal/teaching.ts";
import { patchOf } from "../../src/core/memory/advice.ts";
import { type Brief, briefOf } from "../../src/core/memory/brief.ts";
import type { Activity, Actor, Lesson, MemoryEvent, Report, Sighted } from "../../src/core/memory/events.ts";
import { lessonOf } from "../../src/core/memory/lesson.ts";
import { type LiveWatch, vouchesFor } from "../../src/core/memory/live-watch.ts";
import { type Lookup, lookUp, type Query } from "../../src/core/memory/lookup.ts";
import type { Observation } from "../../src/core/memory/observation.ts";
import { type FoundFix, type Recall, recall } from "../../src/core/memory/recall.ts";
import { type Recollection, recollect } from "../../src/core/memory/recollection.ts";
import { isOutranked, type MemoryState, type StoredFix, stateOf } from "../../src/core/memory/record.ts";
import { changeFor, type Review } from "../../src/core/memory/review.ts";
import type { Person } from "../../src/core/principal.ts";
import { printable } from "../../src/core/text/printable.ts";
import type { ObjectEnv } from "../env.ts";
import { Alarm } from "../support/alarm.ts";
import { erase } from "../support/erasure.ts";
import { type Backlog, OUTBOX_TABLE } from "../support/outbox.ts";
import { migrate } from "../support/sqlite.ts";
import { withoutDeparted } from "./departures.ts";
import { UNCOLLECTED_TABLE } from "./double-sends.ts";
import { EventLog } from "./event-log.ts";
import { type Answered, Investigations } from "./investigations.ts";
import { LEDGER_TABLES, PROOFS_TABLE } from "./ledger.ts";
import { type Dossier, fingerprint, MEMORY_TABLES, MemoryStore } from "./memory-store.ts";
import { PENDING_TREES_TABLE } from "./pending-trees.ts";
import type { RebuildProgress } from "./rebuild.ts";
import { type Candidate, RECALL_TABLES } from "./recall-index.ts";

const MIGRATIONS = [
  MEMORY_TABLES + UNCOLLECTED_TABLE + OUTBOX_TABLE,
  PENDING_TREES_TABLE + PROOFS_TABLE,
  LEDGER_TABLES + RECALL_TABLES,
];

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

/** One for each project in each workspace. It is the only writer of that memory, so counts are exact. */
export class ProjectMemory extends DurableObject<ObjectEnv> {
  readonly #alarm = new Alarm(this.ctx.storage);
  readonly #store = new MemoryStore(this.ctx.storage.sql);
  readonly #log = new EventLog(this.ctx, this.env, this.#store, this.#alarm);
  readonly #investigations = new Investigations(this.ctx, this.env, this.#store, this.#log, this.#alarm);
  readonly #doubleSends = this.#investigations.doubleSends;

  constructor(ctx: DurableObjectState, env: ObjectEnv) {
    super(ctx, env);
    migrate(ctx.storage, MIGRATIONS);
  }

  lookup(query: Query): Lookup {
    return lookUp(query, this.#store, Date.now());
  }

  recall(query: Query): Recall {
    return recall(query, this.#store, Date.now());
  }

  dossier(signature: string): Dossier | undefined {
    return this.#store.dossier(signature, Date.now());
  }

  storedFix(signature: string): StoredFix | undefined {
    return this.#store.record(signature)?.fix;
  }

  debug(
    actor: Actor,
    request: DebugRequest,
    sentKey: string,
    receivedAt: number,
  ): Promise<Result<Answered | undefined>> {
    return toResult(() => this.#investigations.answer(actor, request, sentKey, receivedAt));
  }

  collect(key: string): void {
    this.#doubleSends.collect(key);
  }

  /** Gives no receipt for a log that this project does not have. */
  report(actor: Actor, logId: string, report: Report): Promise<Result<Receipt | undefined>> {
    return toResult(() => {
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
    });
  }

  signatureOfLog(logId: string): string | undefined {
    return this.#store.log(logId)?.signature;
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
  review(actor: Actor, signature: string, review: Review): Promise<Result<boolean>> {
    return toResult(() => {
      const change = changeFor(review, this.#store.record(signature), Date.now());
      if (change) this.#log.commit({ ...actor, ...change, signature });
      return change !== undefined;
    });
  }

  /**
   * Gives what memory held until now, and changes nothing when that has no fix to retract or no error to forget.
   * With `fixAt`, no fix but that one is retracted.
   */
  withdraw(
    actor: Actor,
    signature: string,
    type: "retracted" | "forgotten",
    fixAt?: number,
  ): (Recollection & { headline: string }) | undefined {
    const record = this.#store.record(signature);
    if (!record || (type === "retracted" && !record.fix)) return undefined;
    if (fixAt !== undefined && record.fix?.at !== fixAt) return undefined;
    if (type === "forgotten") this.#dropCopies((event) => event.signature === signature);
    this.#log.commit({ ...actor, type, signature, at: Date.now() });
    return { headline: record.headline, ...recollect(record, Date.now()) };
  }

  /** Takes in what sessions say, as they stood at `readAt`. A repeat changes nothing. */
  journal(actor: Actor, teachings: Teaching[], readAt: number): void {
    const { ledger } = this.#store;
    for (const teaching of teachings) {
      const event: MemoryEvent = { ...actor, ...teaching, type: "journaled" };
      if (!ledger.has(event) && !ledger.racedDeletion(event, readAt)) this.#log.append(event);
    }
    this.ctx.waitUntil(this.#log.outbox.send());
  }

  /** Leaves the error's memory as if the session had never been. */
  unjournal(actor: Actor, signature: string, sessionId: string): Promise<Result<void>> {
    return toResult(async () => {
      this.#dropCopies((event) => event.type === "journaled" && event.sessionId === sessionId);
      this.#log.append({ ...actor, type: "unjournaled", signature, sessionId, at: Date.now() });
      await this.#log.refold({ ...actor, signature });
    });
  }

  /** Applies a backup's events in order. Gives for each whether it was new, or undefined where it fits nothing here. */
  async restore(events: MemoryEvent[]): Promise<(boolean | undefined)[]> {
    const outcomes = (await withoutDeparted(this.env, events)).map((event) => {
      if (this.#store.ledger.has(event)) return false;
      const logId = event.type === "reported" || event.type === "observed" ? event.logId : undefined;
      if (logId !== undefined && !this.#store.log(logId)) return undefined;
      this.#log.append(event);
      return true;
    });
    this.ctx.waitUntil(this.#log.outbox.send());
    return outcomes;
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

  recollections(signatures: string[]): Recollection[] {
    return signatures.map((signature) => recollect(this.#store.record(signature), Date.now()));
  }

  search(words: string[], signatures: string[]): Candidate[] {
    return this.#store.recallIndex.candidates(words, signatures);
  }

  briefs(signatures: string[]): Brief[] {
    return signatures.flatMap((signature) => {
      const record = this.#store.record(signature);
      return record ? briefOf(signature, record, this.#store.fileOf(signature)) : [];
    });
  }

  /** For a reader of Postgres, who must see what has been acknowledged. */
  flush(): Promise<Result<void>> {
    return toResult(() => this.#log.flush());
  }

  /** Deletes everything, for good. */
  erase(): Promise<void> {
    this.#log.abandonReads();
    this.#doubleSends.clear();
    return erase(this.ctx, MIGRATIONS);
  }

  unname(person: Person): void {
    this.#log.unname(person);
    this.#doubleSends.clear();
  }

  /** One step of a rebuild from Postgres. Call it until it is done. */
  rebuild(workspaceId: string, projectId: string): Promise<Result<RebuildProgress>> {
    return toResult(() => this.#log.rebuild.step({ workspaceId, projectId }));
  }

  backlog(retryParked: boolean): Promise<Backlog> {
    // A draft may have been filled past the place of a parked event.
    if (retryParked) this.#log.rebuild.discard();
    return this.#log.outbox.backlog(retryParked);
  }

  /** Begins to give Postgres a summary of every error, and carries on by itself. True when that is done already. */
  summarise(workspaceId: string, projectId: string): Promise<boolean> {
    return this.#log.summariser.begin({ workspaceId, projectId });
  }

  override async alarm(): Promise<void> {
    this.#alarm.rang();
    this.#doubleSends.expire();
    await Promise.all([this.#log.outbox.send(), this.#log.summariser.resume()]);
  }

  #dropCopies(isDeleted: (event: MemoryEvent) => boolean): void {
    this.#log.outbox.dropParked(isDeleted);
    this.#doubleSends.clear();
  }
}
