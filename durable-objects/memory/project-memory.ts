import { DurableObject } from "cloudflare:workers";
import type { DebugRequest } from "../../src/analysis/request.ts";
import { type CiPass, listPasses } from "../../src/core/ci/passes.ts";
import type { CiRun } from "../../src/core/ci/report.ts";
import type { Gist } from "../../src/core/errors/likeness.ts";
import { type Result, toResult } from "../../src/core/failure.ts";
import type { JournalEvent } from "../../src/core/journal/events.ts";
import type { Authored, FixRow, StoredSession } from "../../src/core/journal/rows.ts";
import type { ErrorKey } from "../../src/core/memory/error-key.ts";
import type { Activity, Actor, MemoryEvent, Report } from "../../src/core/memory/events.ts";
import type { FoundFix } from "../../src/core/memory/fit.ts";
import { listHandedFixes } from "../../src/core/memory/handovers.ts";
import {
  findRecord,
  findTested,
  type Lookup,
  lookUp,
  type Query,
  type Recall,
  recall,
  withNewerHistory,
} from "../../src/core/memory/lookup.ts";
import type { Observation } from "../../src/core/memory/observation.ts";
import type { LiveWatch, Review } from "../../src/core/memory/outcomes.ts";
import { type Recollection, recollect } from "../../src/core/memory/recollection.ts";
import { type Brief, buildBrief } from "../../src/core/memory/record.ts";
import type { StoredFix } from "../../src/core/memory/stored-fixes.ts";
import type { Person } from "../../src/core/principal.ts";
import type { StoredLine } from "../../src/core/transfer/backup.ts";
import type { Outcome } from "../../src/core/transfer/rows.ts";
import type { ObjectEnv } from "../env.ts";
import { Alarm } from "../support/alarm.ts";
import { erase } from "../support/erasure.ts";
import { type Backlog, OUTBOX_TABLE } from "../support/outbox.ts";
import { migrate } from "../support/sqlite.ts";
import { CI_TABLES } from "./ci-store.ts";
import { type CiObservation, CiWriter, type EndedError, type RunToRecord, type WatchedError } from "./ci-writer.ts";
import { type Answer, DiagnosisRunner, PENDING_TREES_TABLE } from "./diagnosis-runner.ts";
import { UNCOLLECTED_TABLE } from "./double-sends.ts";
import { type ComparedError, DROP_RECALL_TABLES, RECALL_TABLES, TEST_INDEX } from "./error-index.ts";
import { EventLog } from "./event-log.ts";
import { FORMER_TABLES } from "./former-errors.ts";
import { HandoverCounter } from "./handover-counter.ts";
import { JOURNAL_IDS_TABLE, JournalWriter } from "./journal-writer.ts";
import {
  APPLIED_EVENTS_TABLES,
  type ErrorDetails,
  MEMORY_TABLES,
  MemoryStore,
  PROOFS_TABLE,
  TOMBSTONES_TABLE,
} from "./memory-store.ts";
import { type Learned, OutcomeWriter, type ReportResult, type WatchedRun } from "./outcome-writer.ts";
import type { RebuildProgress } from "./rebuild.ts";
import { type ChangedError, type Withdrawal, Withdrawals } from "./withdrawals.ts";

const MIGRATIONS = [
  MEMORY_TABLES + UNCOLLECTED_TABLE + OUTBOX_TABLE,
  PENDING_TREES_TABLE + PROOFS_TABLE,
  APPLIED_EVENTS_TABLES + RECALL_TABLES,
  FORMER_TABLES + TEST_INDEX,
  TOMBSTONES_TABLE,
  `${JOURNAL_IDS_TABLE} DROP TABLE deleted_sessions;`,
  DROP_RECALL_TABLES,
  CI_TABLES,
];

/** One for each project in each workspace. It is the only writer of that memory, so counts are exact. */
export class ProjectMemory extends DurableObject<ObjectEnv> {
  readonly #alarm = new Alarm(this.ctx.storage);
  readonly #store = new MemoryStore(this.ctx.storage.sql);
  readonly #context = { ctx: this.ctx, env: this.env, store: this.#store, alarm: this.#alarm };
  readonly #log = new EventLog(this.#context);
  readonly #diagnoses = new DiagnosisRunner(this.#context, this.#log);
  readonly #doubleSends = this.#diagnoses.doubleSends;
  readonly #outcomes = new OutcomeWriter(this.#store, this.#log);
  readonly #ci = new CiWriter(this.#store, this.#log, this.#outcomes);
  readonly #withdrawals = new Withdrawals(this.#store, this.#log, this.#doubleSends);
  readonly #journal = new JournalWriter(this.#context, this.#log, this.#withdrawals);
  readonly #handovers = new HandoverCounter(this.#context);

  constructor(ctx: DurableObjectState, env: ObjectEnv) {
    super(ctx, env);
    migrate(ctx.storage, MIGRATIONS);
    this.#log.upgrade.start();
  }

  /** With `recipient`, any fix in the answer is counted as handed to them. */
  lookup(query: Query, recipient?: Actor): Lookup {
    const lookup = lookUp(query, this.#store, Date.now());
    if (recipient) this.countHandover(recipient, listHandedFixes(query, lookup));
    return lookup;
  }

  countHandover(recipient: Actor, fixes: string[]): void {
    this.#handovers.add(recipient, fixes);
  }

  recall(query: Query): Recall {
    return recall(query, this.#store, Date.now());
  }

  /** Today's signature for each error. A URL, a script or a backup may have an earlier release's. */
  currentSignatures(errors: { signature: string; sessionId?: string }[]): string[] {
    return errors.map(({ signature, sessionId }) => this.#store.currentSignature(signature, sessionId));
  }

  findKey(signature: string): ErrorKey {
    return this.#buildKey(this.#store.currentSignature(signature));
  }

  readDetails(signature: string): ErrorDetails | undefined {
    return this.#store.readDetails(signature, Date.now());
  }

  storedFix(signature: string): StoredFix | undefined {
    return this.#store.record(signature)?.fix;
  }

  debug(actor: Actor, request: DebugRequest, sentKey: string, receivedAt: number): Promise<Result<Answer>> {
    return toResult(() => this.#diagnoses.answer(actor, request, sentKey, receivedAt));
  }

  collect(key: string): void {
    this.#doubleSends.collect(key);
  }

  report(actor: Actor, logId: string, report: Report): Promise<Result<ReportResult | undefined>> {
    return toResult(() => this.#outcomes.report(actor, logId, report));
  }

  findLogError(logId: string): ErrorKey | undefined {
    const log = this.#store.log(logId);
    return log && this.#buildKey(log.signature);
  }

  /** Stores proofs, and gives each one's fix, or undefined where memory does not hold it. */
  observe(actor: Actor, observations: Observation[], logId?: string): (Learned | undefined)[] {
    return this.#outcomes.observe(actor, observations, logId);
  }

  sightRun(actor: Actor, run: WatchedRun, found: FoundFix[]): Recollection {
    return this.#outcomes.sightRun(actor, run, found);
  }

  listWatched(run: CiRun, withTexts: boolean): WatchedError[] {
    return this.#ci.listWatched(run, withTexts);
  }

  /** Looks up the failures of a run in CI, and with `report` records it. */
  recordRun(queries: Query[], report: RunToRecord | undefined): { lookups: Lookup[]; ended: EndedError[] } {
    const before = queries.map((query) => this.lookup(query));
    if (!report) return { lookups: before, ended: [] };
    const ended = this.#ci.record(report);
    this.ctx.waitUntil(this.#log.outbox.send());
    return { lookups: queries.map((query, at) => withNewerHistory(before[at], this.lookup(query))), ended };
  }

  learnFromRun(actor: Actor, run: CiRun, observations: CiObservation[]): (Learned | undefined)[] {
    return this.#ci.learn(actor, run, observations);
  }

  listPasses(command: string | undefined, error: ErrorKey | undefined): CiPass[] {
    const tested = error && findTested(error, this.#store);
    return listPasses(this.#store.ci.listJobs(), tested?.record && this.#store.ci.readError(tested.signature), command);
  }

  review(actor: Actor, signature: string, review: Review): Promise<Result<boolean>> {
    return toResult(() => this.#outcomes.review(actor, signature, review));
  }

  withdraw(actor: Actor, error: ErrorKey, type: Withdrawal, fixAt?: number): ChangedError | undefined {
    const signature = this.#store.currentSignature(error.signature);
    const withdrawn = this.#withdrawals.withdraw(actor, { ...error, signature }, type, fixAt);
    if (withdrawn) this.#journal.forgetStoredFixes(Date.now());
    return withdrawn;
  }

  restoreFix(actor: Actor, error: ErrorKey, fixAt?: number): Promise<Result<ChangedError | undefined>> {
    return toResult(() => {
      const signature = this.#store.currentSignature(error.signature);
      return this.#withdrawals.restoreFix(actor, { ...error, signature }, fixAt);
    });
  }

  startSession(actor: Actor, session: StoredSession, receivedAt: number): Promise<Result<string>> {
    return toResult(() => this.#journal.startSession(actor, session, receivedAt));
  }

  addFix(
    actor: Actor,
    fix: Authored<FixRow>,
    event: JournalEvent | undefined,
    abandonedAt?: number,
  ): Promise<Result<string>> {
    return toResult(() => this.#journal.addFix(actor, fix, event, abandonedAt));
  }

  importLines(actor: Actor, lines: StoredLine[], skipExisting: boolean): Promise<Result<Outcome[]>> {
    return toResult(() => this.#journal.importLines(actor, lines, skipExisting));
  }

  deleteSession(actor: Actor, sessionId: string, signature: string | null): Promise<Result<void>> {
    return toResult(() => this.#journal.deleteSession(actor, sessionId, signature));
  }

  restore(events: MemoryEvent[], isContribution: boolean): Promise<Outcome[]> {
    return this.#log.restore(events, isContribution);
  }

  note(actor: Actor, signature: string, activity: Activity): void {
    this.#outcomes.note(actor, signature, activity);
  }

  watch(actor: Actor, watches: LiveWatch[]): boolean {
    return this.#outcomes.watch(actor, watches);
  }

  recollections(signatures: string[]): Recollection[] {
    return signatures.map((signature) => recollect(findRecord({ signature }, this.#store).record, Date.now()));
  }

  readErrors(signatures: string[], near?: Gist): ComparedError[] {
    return this.#store.index.read(signatures, near);
  }

  readBriefs(signatures: string[]): Brief[] {
    return signatures.flatMap((signature) => {
      const record = this.#store.record(signature);
      return record ? buildBrief(signature, record, this.#store.index.readGist(signature)?.path) : [];
    });
  }

  /** Call before reading events from Postgres, so that no acknowledged one is missing. */
  flush(): Promise<Result<void>> {
    return toResult(() => this.#log.flush());
  }

  /** Deletes everything, for good. */
  erase(): Promise<void> {
    this.#log.discardReads();
    this.#doubleSends.clear();
    return erase(this.ctx, MIGRATIONS);
  }

  anonymiseUser(person: Person): void {
    this.#log.anonymiseUser(person);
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
  async summarise(workspaceId: string, projectId: string): Promise<boolean> {
    // An upgrade ends in a sweep of its own.
    return !this.#log.upgrade.isDue && this.#log.summariser.begin({ workspaceId, projectId });
  }

  override async alarm(): Promise<void> {
    this.#alarm.markFired();
    this.#doubleSends.expire();
    const { outbox, summariser, upgrade } = this.#log;
    await Promise.all([outbox.send(), summariser.resume(), upgrade.resume(), this.#journal.resume()]);
  }

  #buildKey(signature: string): ErrorKey {
    return { signature, gist: this.#store.index.readGist(signature) };
  }
}
