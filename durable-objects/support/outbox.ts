import * as z from "zod";
import { withinDeadline } from "../../src/core/deadline.ts";
import { Failure } from "../../src/core/failure.ts";
import { parseJson } from "../../src/core/json.ts";
import { describeForLog, log } from "../../src/core/log.ts";
import type { Numbered } from "../../src/core/memory/events.ts";
import type { Delivery } from "../../src/db/deliveries.ts";
import { Rejected } from "../../src/db/transaction.ts";
import type { Alarm } from "./alarm.ts";
import { exists } from "./sqlite.ts";

/** Part of each owner's first migration. AUTOINCREMENT, so that a delivered event's number is never reused. */
export const OUTBOX_TABLE = `
  CREATE TABLE outbox (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    queued_at INTEGER NOT NULL,
    parked TEXT,
    event TEXT NOT NULL
  );`;

const BATCH_EVENTS = 250;
const BATCH_BYTES = 1_000_000;
/** Covers an object that is killed between its commit and its delivery. */
const SAFETY_WAKE_MS = 5_000;
const NUMBERS_PER_MS = 1_000;
const POLL_MS = 50;
const RETRY_MS = { min: 1_000, max: 60_000 };

const Row = z.object({ seq: z.number(), queued_at: z.number(), event: z.string() });
type Row = z.infer<typeof Row>;

/** `lag_ms` is the age of the oldest waiting event. */
const Backlog = z.object({ waiting: z.number(), parked: z.number(), lag_ms: z.number() });
export type Backlog = z.infer<typeof Backlog>;

type Save<Event> = (delivery: Delivery<Event>) => Promise<void>;

/** Events that an object has committed and Postgres has yet to get. They go in order, at least once. */
export class Outbox<Event extends { workspaceId: string }> {
  readonly #sql: SqlStorage;
  readonly #alarm: Alarm;
  readonly #schema: z.ZodType<Event>;
  readonly #save: Save<Event>;
  #flushing: Promise<void> | undefined;

  constructor(sql: SqlStorage, alarm: Alarm, schema: z.ZodType<Event>, save: Save<Event>) {
    this.#sql = sql;
    this.#alarm = alarm;
    this.#schema = schema;
    this.#save = save;
  }

  /**
   * Call inside the transaction that changes the state, then `send`. Gives the event's number. Numbers keep up with
   * the clock, so an object that has lost its storage reuses none that Postgres would skip as already delivered.
   */
  append(event: Event): number {
    const now = Date.now();
    const seq = this.#nextNumber();
    this.#sql.exec("INSERT INTO outbox (seq, queued_at, event) VALUES (?, ?, ?)", seq, now, JSON.stringify(event));
    return seq;
  }

  /** Uses up a number, for a change of state that is no event. */
  skipNumber(): void {
    this.continueAfter(this.#nextNumber());
  }

  lastNumber(): number {
    return Number(this.#sql.exec("SELECT max(seq) AS seq FROM sqlite_sequence WHERE name = 'outbox'").one().seq);
  }

  /** Makes later numbers higher than `seq`, even if the clock has been set back. */
  continueAfter(seq: number): void {
    if (seq <= this.lastNumber()) return;
    this.#sql.exec("INSERT INTO outbox (seq, queued_at, event) VALUES (?, 0, '')", seq);
    this.#sql.exec("DELETE FROM outbox WHERE seq = ?", seq);
  }

  /** Before a rebuild: ends once Postgres has every event so far that is not parked, however many follow, or says why it has not. */
  async deliverAll(): Promise<void> {
    const last = this.lastNumber();
    const sent = this.send().then(() => true);
    for (let isOver = false; this.#isWaiting(last); isOver = (await withinDeadline(sent, POLL_MS)) ?? false) {
      if (isOver) {
        throw new Failure("unavailable", "It holds events that Postgres is not taking just now. Try again shortly.");
      }
    }
  }

  refuseIfParked(): void {
    const { parked } = this.#count();
    if (parked === 0) return;
    const remedy = "Deliver them with `dejabug admin outbox --retry`.";
    throw new Failure("refused", `Postgres rejected ${parked} of its events, which a rebuild would lose. ${remedy}`);
  }

  /** Delivers what is waiting. When Postgres cannot take it, arranges a retry instead of throwing. */
  send(): Promise<void> {
    // Even inside `alarm()`: once another part has set a later time, a killed alarm is not run again.
    if (this.#isWaiting()) this.#alarm.wakeBy(Date.now() + SAFETY_WAKE_MS);
    this.#flushing ??= this.#drain().finally(() => {
      this.#flushing = undefined;
    });
    return this.#flushing;
  }

  /** A parked event is one that Postgres rejected. It could be sent again after the tombstone that was to delete it. */
  dropParked(isDeleted: (event: Event) => boolean): void {
    for (const { seq, event } of this.parked())
      if (isDeleted(event)) this.#sql.exec("DELETE FROM outbox WHERE seq = ?", seq);
  }

  /** Oldest first. */
  parked(): Numbered<Event>[] {
    const rows = this.#sql.exec("SELECT seq, queued_at, event FROM outbox WHERE parked IS NOT NULL ORDER BY seq");
    return rows.toArray().flatMap((row) => {
      const { seq, event: text } = Row.parse(row);
      const event = parseJson(this.#schema, text);
      return event ? { seq, event } : [];
    });
  }

  replace(seq: number, event: Event): void {
    this.#sql.exec("UPDATE outbox SET event = ? WHERE seq = ?", JSON.stringify(event), seq);
  }

  async backlog(retryParked: boolean): Promise<Backlog> {
    if (retryParked) {
      this.#sql.exec("UPDATE outbox SET parked = NULL WHERE parked IS NOT NULL");
      await this.send();
    }
    return this.#count();
  }

  #nextNumber(): number {
    return Math.max(this.lastNumber() + 1, Date.now() * NUMBERS_PER_MS);
  }

  #count(): Backlog {
    const query = `SELECT count(*) - count(parked) AS waiting, count(parked) AS parked,
      coalesce(? - min(CASE WHEN parked IS NULL THEN queued_at END), 0) AS lag_ms
      FROM outbox`;
    return Backlog.parse(this.#sql.exec(query, Date.now()).one());
  }

  #isWaiting(upTo = Number.MAX_SAFE_INTEGER): boolean {
    return exists(this.#sql, "outbox WHERE parked IS NULL AND seq <= ? LIMIT 1", upTo);
  }

  async #drain(): Promise<void> {
    for (let batch = this.#nextBatch(); batch[0]; batch = this.#nextBatch()) {
      try {
        await this.#deliver(batch);
      } catch (error) {
        // The oldest event's age is a backoff that needs no counter, and so survives hibernation.
        const lagMs = Date.now() - batch[0].queued_at;
        const delay = Math.min(Math.max(lagMs / 4, RETRY_MS.min), RETRY_MS.max);
        this.#alarm.wakeBy(Date.now() + delay * (0.75 + Math.random() / 2));
        return log("outbox_delayed", { lagMs, reason: describeForLog(error) });
      }
    }
  }

  async #deliver(batch: Row[]): Promise<void> {
    const [first, ...rest] = batch.flatMap((row) => {
      const event = parseJson(this.#schema, row.event);
      if (!event) this.#park(row.seq, "unreadable by this release");
      return event ? [{ seq: row.seq, event }] : [];
    });
    if (!first) return;

    try {
      await this.#save([first, ...rest]);
      for (const { seq } of [first, ...rest]) this.#sql.exec("DELETE FROM outbox WHERE seq = ?", seq);
    } catch (error) {
      if (!(error instanceof Rejected)) throw error;
      if (rest.length === 0) return this.#park(first.seq, error.message, first.event.workspaceId);
      // One bad event fails the whole transaction. Sending them singly finds it.
      for (const row of batch) await this.#deliver([row]);
    }
  }

  #park(seq: number, reason: string, workspace?: string): void {
    this.#sql.exec("UPDATE outbox SET parked = ? WHERE seq = ?", reason, seq);
    log("outbox_parked", { workspace, seq, reason });
  }

  /** The oldest waiting events: always one if there is any, then as many as fit. */
  #nextBatch(): Row[] {
    const query = `SELECT seq, queued_at, event FROM outbox WHERE seq IN (
         SELECT seq FROM (
           SELECT seq, sum(size) OVER (ORDER BY seq) - size AS before
           FROM (SELECT seq, octet_length(event) AS size FROM outbox WHERE parked IS NULL ORDER BY seq LIMIT ?)
         ) WHERE before < ?
       ) ORDER BY seq`;
    return Array.from(this.#sql.exec(query, BATCH_EVENTS, BATCH_BYTES), (row) => Row.parse(row));
  }
}
