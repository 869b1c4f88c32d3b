import { digest } from "../../src/core/digest.ts";
import { isCurrent } from "../../src/core/errors/signature/sign.ts";
import { Failure } from "../../src/core/failure.ts";
import { buildFixEvent, buildSessionEvent, type JournalEvent } from "../../src/core/journal/events.ts";
import { type Authored, type FixRow, type StoredSession, unknownSession } from "../../src/core/journal/rows.ts";
import { describeForLog, log, logDefect } from "../../src/core/log.ts";
import type { Actor, MemoryEvent } from "../../src/core/memory/events.ts";
import { projectDeleted } from "../../src/core/projects/project.ts";
import type { StoredLine } from "../../src/core/transfer/backup.ts";
import type { Outcome } from "../../src/core/transfer/rows.ts";
import { readSessionsWithErrors, readWorkedFixes, storeLines } from "../../src/db/journal/import.ts";
import { deleteSession, insertEntry, insertSession, type Journal } from "../../src/db/journal/sessions.ts";
import { ignoreViolation } from "../../src/db/transaction.ts";
import type { ObjectEnv } from "../env.ts";
import type { Alarm } from "../support/alarm.ts";
import { isErased } from "../support/erasure.ts";
import { QUEUEING_MS } from "./double-sends.ts";
import { ErrorIsBusy, type EventLog } from "./event-log.ts";
import type { MemoryContext, MemoryStore } from "./memory-store.ts";
import type { Withdrawals } from "./withdrawals.ts";

/** The id that each recent session or fix was given, so that a repeat of the call gets the same one. */
export const JOURNAL_IDS_TABLE = `
  CREATE TABLE journal_ids (
    subject TEXT PRIMARY KEY, content TEXT NOT NULL, id TEXT NOT NULL, expires_at INTEGER NOT NULL
  ) WITHOUT ROWID;`;

const KEY_PREFIX = "journal write ";
const RETRY_MS = 5_000;
/** How long a repeat is recognised: of a call that has not succeeded yet, and of a fix that was stored. */
const REPEAT_MS = { unfinished: 24 * 60 * 60_000, fix: 5 * 60_000 };

/** A stored format, since a write can be waiting when the gateway is upgraded. */
type Write = { actor: Actor } & (
  | { type: "session"; session: StoredSession }
  | { type: "fix"; fix: Authored<FixRow>; event: JournalEvent | undefined }
  | { type: "import"; lines: StoredLine[]; skipExisting: boolean }
  | { type: "delete"; sessionId: string; signature: string | null }
);

type SavedWrite = Write & { savedAt: number };

type Finished = { outcomes: Outcome[] } | { error: unknown };

/**
 * Makes the journal writes that can change memory. Each changes both rows in Postgres and events here, and no
 * transaction spans the two. So a write is first saved in this object, and stays there until both halves are done or
 * Postgres has refused the rows. After an outage or a crash the alarm runs it again, which is harmless at any step.
 *
 * Writes run one at a time, in order, so a fix cannot enter memory after its session has been deleted.
 */
export class JournalWriter {
  readonly #ctx: DurableObjectState;
  readonly #env: ObjectEnv;
  readonly #store: MemoryStore;
  readonly #log: EventLog;
  readonly #withdrawals: Withdrawals;
  readonly #alarm: Alarm;
  #lastInQueue: Promise<unknown> | undefined;

  constructor({ ctx, env, store, alarm }: MemoryContext, log: EventLog, withdrawals: Withdrawals) {
    this.#ctx = ctx;
    this.#env = env;
    this.#store = store;
    this.#log = log;
    this.#withdrawals = withdrawals;
    this.#alarm = alarm;
  }

  /** Returns the session's id. An identical call that the Worker receives after this one has succeeded starts another. */
  startSession(actor: Actor, session: StoredSession, receivedAt: number): Promise<string> {
    const { id, created_at: _created, updated_at: _updated, ...content } = session;
    this.#refuseIfUpgrading(session.signature);
    const call = { subject: content, content, id, receivedAt, repeatMs: 0 };
    return this.#writeOnce(call, (id) => ({ actor, type: "session", session: { ...session, id } }));
  }

  /**
   * Returns the fix's id. A fix that worked, then failed, then worked again is three entries, however quickly.
   * `abandonedAt` is when the call arrived, if it then found its session abandoned.
   */
  addFix(actor: Actor, fix: Authored<FixRow>, event: JournalEvent | undefined, abandonedAt?: number): Promise<string> {
    const subject = [fix.session_id, fix.description, fix.code_snippet];
    const content = [actor.by.id, fix.worked, fix.notes, event !== undefined];
    this.#refuseIfUpgrading(event?.signature);
    // A fix that worked resolves its session, so one that finds it abandoned is not the repeat of a stored one.
    if (fix.worked && abandonedAt) this.forgetStoredFixes(abandonedAt);
    const call = { subject, content, id: fix.id, receivedAt: fix.created_at, repeatMs: REPEAT_MS.fix };
    return this.#writeOnce(call, (id) => {
      return { actor, type: "fix", fix: { ...fix, id }, event: event && { ...event, entryId: id } };
    });
  }

  importLines(actor: Actor, lines: StoredLine[], skipExisting: boolean): Promise<Outcome[]> {
    return this.#write({ actor, type: "import", lines, skipExisting });
  }

  async deleteSession(actor: Actor, sessionId: string, signature: string | null): Promise<void> {
    if (signature) this.#log.upgrade.refuseIfDue();
    await this.#write({ actor, type: "delete", sessionId, signature });
  }

  /** After a fix is retracted or its error forgotten, the same `add_fix` is a new report and no repeat. */
  forgetStoredFixes(storedBy: number): void {
    if (isErased(this.#ctx.storage)) return;
    this.#ctx.storage.sql.exec("DELETE FROM journal_ids WHERE expires_at <= ?", storedBy + REPEAT_MS.fix);
  }

  /** For the alarm: finishes the writes whose callers have gone. */
  async resume(): Promise<void> {
    const [[lastKey] = []] = [...this.#ctx.storage.kv.list({ prefix: KEY_PREFIX, reverse: true, limit: 1 })];
    if (lastKey)
      await this.#enqueue(lastKey).catch((error) => log("journal_delayed", { reason: describeForLog(error) }));
  }

  /** Refused before it is saved, since it would hold up the writes behind it until the upgrade ends. */
  #refuseIfUpgrading(signature: string | null | undefined): void {
    if (signature && !isCurrent(signature)) this.#log.upgrade.refuseIfDue();
  }

  /** Writes under `id`, or under the last id for this subject if the content is the same. Both stores skip a known id. */
  async #writeOnce(
    call: { subject: object; content: object; id: string; receivedAt: number; repeatMs: number },
    buildWrite: (id: string) => Write,
  ): Promise<string> {
    if (isErased(this.#ctx.storage)) throw projectDeleted();
    const { sql } = this.#ctx.storage;
    const [subject, content] = [call.subject, call.content].map((part) => digest(JSON.stringify(part)));
    sql.exec("DELETE FROM journal_ids WHERE expires_at <= ?", Date.now() - QUEUEING_MS);
    const query = "SELECT id FROM journal_ids WHERE subject = ? AND content = ? AND expires_at > ?";
    const [earlier] = sql.exec<{ id: string }>(query, subject, content, call.receivedAt).toArray();
    const id = earlier?.id ?? call.id;
    sql.exec("REPLACE INTO journal_ids VALUES (?, ?, ?, ?)", subject, content, id, Date.now() + REPEAT_MS.unfinished);
    await this.#write(buildWrite(id));
    const expiresAt = Date.now() + call.repeatMs;
    sql.exec("UPDATE journal_ids SET expires_at = ? WHERE subject = ? AND id = ?", expiresAt, subject, id);
    return id;
  }

  async #write(write: Write): Promise<Outcome[]> {
    if (isErased(this.#ctx.storage)) throw projectDeleted();
    const finished = await this.#enqueue(this.#save({ ...write, savedAt: Date.now() }));
    if ("error" in finished) throw finished.error;
    return finished.outcomes;
  }

  /** Puts a write behind all the others, and returns its key. */
  #save(write: SavedWrite): string {
    // The outbox's numbers only rise, and have 16 digits until the year 2286, so the keys sort in the order of arrival.
    this.#log.outbox.skipNumber();
    const key = KEY_PREFIX + this.#log.outbox.lastNumber();
    this.#ctx.storage.kv.put(key, write);
    this.#alarm.wakeBy(Date.now() + RETRY_MS);
    return key;
  }

  /** When Postgres is unavailable, every call in the queue fails at once instead of waiting for a timeout of its own. */
  #enqueue(key: string): Promise<Finished> {
    this.#alarm.wakeBy(Date.now() + RETRY_MS);
    const turn = Promise.resolve(this.#lastInQueue).then(() => this.#runUpTo(key));
    this.#lastInQueue = turn;
    return turn.finally(() => {
      if (this.#lastInQueue === turn) this.#lastInQueue = undefined;
    });
  }

  /** Runs the write under `lastKey`, after those that earlier calls left unfinished. Throws only if it will be retried. */
  async #runUpTo(lastKey: string): Promise<Finished> {
    const { kv } = this.#ctx.storage;
    for (;;) {
      // Read to its end: while a cursor is open, SQLite refuses to drop the tables of a rebuild that a deletion discards.
      const [[key, write] = []] = [...kv.list<SavedWrite>({ prefix: KEY_PREFIX, limit: 1 })];
      // Only erasing the project takes a write away from a caller who is waiting for it.
      if (!key || !write || key > lastKey) return { error: projectDeleted() };
      const finished = await this.#apply(write).then(
        (outcomes): Finished => ({ outcomes }),
        (error): Finished => {
          // A busy error may stay so. Its deletion goes to the back of the queue, so that later writes still get a turn.
          if (error instanceof ErrorIsBusy) this.#save(write);
          else if (error instanceof Failure && error.code === "unavailable") throw error;
          if (!(error instanceof Failure)) logDefect("journal write", error);
          return { error };
        },
      );
      kv.delete(key);
      this.#ctx.waitUntil(this.#log.outbox.send());
      if (key === lastKey) return finished;
    }
  }

  async #apply(write: SavedWrite): Promise<Outcome[]> {
    const { actor } = write;
    const journal = { settings: this.#env, workspaceId: actor.workspaceId };
    switch (write.type) {
      case "session":
        await insertSession(journal, write.session).catch(ignoreViolation("unique"));
        this.#appendOnce(write, buildSessionEvent(write.session));
        return [];
      case "fix":
        if ((await insertEntry(journal, write.fix).catch(ignoreViolation("unique"))) === false) throw unknownSession();
        this.#appendOnce(write, write.event);
        return [];
      case "import": {
        const outcomes = await storeLines(journal, write.lines, write.skipExisting);
        await this.#appendImported(write, journal, write.lines);
        return outcomes;
      }
      case "delete":
        // The row goes last, so that a caller who was told to try again still finds the session.
        if (write.signature) await this.#withdrawals.removeSession(actor, write.signature, write.sessionId);
        await deleteSession(journal, write.sessionId);
        return [];
    }
  }

  /**
   * Skipped rows count too, since an earlier run of this write may have stored them. They are read back from Postgres,
   * where a row of the same id may say something else.
   */
  async #appendImported(write: SavedWrite, journal: Journal, lines: StoredLine[]): Promise<void> {
    const selectIds = (kind: "session" | "fix"): string[] => lines.flatMap((it) => (it.kind === kind ? it.id : []));
    const fixes = await readWorkedFixes(journal, selectIds("fix"));
    const sessionIds = new Set([...selectIds("session"), ...fixes.map(({ session_id }) => session_id)]);
    const now = Date.now();
    for await (const sessions of readSessionsWithErrors(journal, [...sessionIds])) {
      for (const session of sessions) {
        const opened = session.project_id === write.actor.projectId && buildSessionEvent(session);
        if (!opened) continue;
        const worked = fixes.filter((fix) => fix.session_id === session.id).map((fix) => buildFixEvent(opened, fix));
        // A fix dated in the future would outrank every later one.
        for (const event of [opened, ...worked]) this.#appendOnce(write, { ...event, at: Math.min(event.at, now) });
      }
    }
  }

  #appendOnce({ actor, savedAt }: SavedWrite, fields: JournalEvent | undefined): void {
    const event: MemoryEvent | undefined = fields && { ...actor, ...fields, type: "journaled" };
    if (!event || this.#store.appliedEvents.has(event)) return;
    // An error that was forgotten while this write waited must not come back with it.
    const signatures = [event.signature, this.#store.currentSignature(event.signature, event.sessionId)];
    const isForgotten = this.#store.tombstones.timesBySignature(signatures).some((at) => at > savedAt);
    if (isForgotten) this.#store.appliedEvents.add(event);
    else this.#log.append(event);
  }
}
