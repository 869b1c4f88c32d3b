import * as z from "zod";
import { isCurrent, SIGNATURE_VERSION } from "../../src/core/errors/signature/sign.ts";
import type { MemoryEvent, Numbered } from "../../src/core/memory/events.ts";
import { type Resigning, resign } from "../../src/core/memory/resign.ts";
import { projectDeleted } from "../../src/core/projects/project.ts";
import { isTombstone } from "../../src/core/transfer/backup.ts";
import { type EventQuery, measureEvents, readEvents, saveResignings } from "../../src/db/memory-events.ts";
import type { ObjectEnv } from "../env.ts";
import { isErased } from "../support/erasure.ts";
import type { Outbox } from "../support/outbox.ts";
import { type MemoryContext, MemoryStore } from "./memory-store.ts";
import type { Summariser } from "./summariser.ts";

/** It names the signature version, so that a draft which an earlier release left half done is not carried on. */
const KEY = `rebuild ${SIGNATURE_VERSION}`;
/** A step is limited by pages and not by time, since on Cloudflare the clock stands still while code runs. */
const PAGES_PER_STEP = 4;

/**
 * The draft's progress. It is stored with the draft, so an interrupted rebuild carries on. `isAhead` means that the
 * draft has new signatures which Postgres may lack, and an interruption then restarts it.
 */
const Checkpoint = z.object({ after: z.number(), events: z.number(), isAhead: z.boolean().optional() });
type Checkpoint = z.infer<typeof Checkpoint>;

type Resigned = { seq: number; fields: Resigning }[];

export interface RebuildProgress {
  done: boolean;
  events: number;
  total: number;
}

interface Step {
  /** What has been committed since the step began, which Postgres may not have yet. */
  tail: Numbered<MemoryEvent>[];
  isDiscarded: boolean;
}

/**
 * Folds a project's events from Postgres into a draft, which then takes the place of its memory in one transaction.
 * Events of an earlier signature version are signed again on the way, in Postgres too.
 */
export class Rebuild {
  readonly #storage: DurableObjectStorage;
  readonly #env: ObjectEnv;
  readonly #outbox: Outbox<MemoryEvent>;
  readonly #summariser: Summariser;
  readonly #live: MemoryStore;
  readonly #tables: DraftTables;
  readonly #draft: MemoryStore;
  #running: { step: Step; progress: Promise<RebuildProgress> } | undefined;

  constructor({ ctx, env, store }: MemoryContext, outbox: Outbox<MemoryEvent>, summariser: Summariser) {
    this.#storage = ctx.storage;
    this.#env = env;
    this.#live = store;
    this.#outbox = outbox;
    this.#summariser = summariser;
    this.#tables = new DraftTables(ctx.storage.sql);
    this.#draft = new MemoryStore(this.#tables.sql);
  }

  step(query: EventQuery): Promise<RebuildProgress> {
    if (!this.#running) {
      const step: Step = { tail: [], isDiscarded: false };
      const progress = this.#advance(query, step).finally(() => {
        this.#running = undefined;
      });
      this.#running = { step, progress };
    }
    return this.#running.progress;
  }

  follow(committed: Numbered<MemoryEvent>): void {
    this.#running?.step.tail.push(committed);
  }

  /** Drops the draft, because events that it has folded were changed. The next step starts again. */
  discard(): void {
    if (this.#running) this.#running.step.isDiscarded = true;
    if (this.#storage.kv.delete(KEY)) this.#tables.drop();
  }

  async #advance(query: EventQuery, step: Step): Promise<RebuildProgress> {
    if (isErased(this.#storage)) throw projectDeleted();
    await this.#outbox.deliverAll();
    this.#refuseIfParked();
    this.#outbox.dropParked((event) => !isCurrent(event.signature) && this.#wasDeleted(event));
    const { total, highest } = await measureEvents(this.#env, query);
    this.#outbox.continueAfter(highest);

    if (this.#checkpoint().isAhead) this.#storage.kv.delete(KEY);
    let place = this.#checkpoint();
    for (let pages = 0; pages < PAGES_PER_STEP; pages++) {
      const page = await readEvents(this.#env, query, place.after);
      const resigned = step.isDiscarded ? [] : this.#storage.transactionSync(() => this.#fold(page));
      if (resigned.length > 0) await saveResignings(this.#env, query, resigned);
      if (step.isDiscarded) return { done: false, events: 0, total };
      place = { ...this.#checkpoint(), isAhead: false };
      this.#storage.kv.put(KEY, place);
      if (page.length === 0 || place.after >= highest) {
        const progress = this.#finish(query, place, step);
        await this.#summariser.resume();
        return progress;
      }
    }
    return { done: false, events: place.events, total };
  }

  /**
   * A rebuild refuses to run while events are parked. An upgrade cannot wait for an operator, so it folds those in too,
   * unless one is a tombstone: that names events by their old signature, and so must be delivered first.
   */
  #refuseIfParked(): void {
    if (!this.#live.hasOldSignatures() || this.#outbox.parked().some(({ event }) => isTombstone(event)))
      this.#outbox.refuseIfParked();
  }

  /** Whether a later tombstone covers this parked event, which it would miss under a new signature. */
  #wasDeleted(event: MemoryEvent): boolean {
    const record = this.#live.record(event.signature);
    if (!record) return true;
    if (event.type === "journaled") return !this.#live.appliedEvents.has(event);
    return event.origin === undefined && event.at < record.firstSeenAt;
  }

  #checkpoint(): Checkpoint {
    return Checkpoint.default({ after: 0, events: 0 }).parse(this.#storage.kv.get(KEY));
  }

  #finish(query: EventQuery, { after }: Checkpoint, { tail }: Step): RebuildProgress {
    this.#refuseIfParked();
    return this.#storage.transactionSync(() => {
      const unread = tail.filter(({ seq }) => seq > after);
      this.#fold(unread, Number.POSITIVE_INFINITY);
      const { events } = this.#checkpoint();
      this.#tables.promote();
      this.#summariser.restart(query);
      this.#storage.kv.delete(KEY);
      return { done: true, events, total: events };
    });
  }

  /** Folds in a page and the parked events up to `last`, in order. Returns the new signatures, for Postgres. */
  #fold(page: Numbered<MemoryEvent>[], last = page.at(-1)?.seq ?? 0): Resigned {
    if (this.#storage.kv.get(KEY) === undefined) this.#tables.create();
    const { after, events } = this.#checkpoint();
    const parked = this.#outbox.parked().filter(({ seq }) => seq > after && seq <= last);
    const bySeq = new Map([...page, ...parked].map(({ seq, event }) => [seq, event]));
    const resigned: Resigned = [];
    for (const [seq, stored] of [...bySeq].sort(([a], [b]) => a - b)) {
      const fields = resign(stored, this.#draft.formerErrors);
      const event = { ...stored, ...fields };
      this.#draft.replay(event);
      if (fields && parked.some((other) => other.seq === seq)) this.#outbox.replace(seq, event);
      else if (fields) resigned.push({ seq, fields });
    }
    const place = { after: page.at(-1)?.seq ?? after, events: events + page.length, isAhead: resigned.length > 0 };
    this.#storage.kv.put(KEY, place satisfies Checkpoint);
    return resigned;
  }
}

/** The tables computed from events. Applied events and tombstones are left out, since a replay only adds to them. */
const TABLES = [
  "errors",
  "logs",
  "error_texts",
  "error_words",
  "signature_links",
  "former_fixes",
  "ci_jobs",
  "ci_errors",
  "ci_watches",
];
const TABLE_NAME = new RegExp(`\\b(?:${TABLES.join("|")})\\b`, "g");
const PREFIX = "draft_";

/** A second set of memory's tables, which a rebuild fills while calls go on using the first. */
class DraftTables {
  /** Runs the store's own statements on the draft. Their values are bound, so only our own text is rewritten. */
  readonly sql: SqlStorage;
  readonly #live: SqlStorage;

  constructor(live: SqlStorage) {
    this.#live = live;
    const exec: SqlStorage["exec"] = (query, ...bindings) =>
      live.exec(query.replace(TABLE_NAME, `${PREFIX}$&`), ...bindings);
    this.sql = new Proxy(live, { get: (target, key) => (key === "exec" ? exec : Reflect.get(target, key)) });
  }

  create(): void {
    this.drop();
    for (const { sql } of this.#schema("table")) this.sql.exec(sql);
    for (const { name, sql } of this.#schema("index")) this.sql.exec(sql.replace(name, PREFIX + name));
  }

  drop(): void {
    for (const table of TABLES) this.#live.exec(`DROP TABLE IF EXISTS ${PREFIX}${table}`);
  }

  /** Call inside a transaction. */
  promote(): void {
    const indexes = this.#schema("index");
    for (const table of TABLES)
      this.#live.exec(`DROP TABLE ${table}; ALTER TABLE ${PREFIX}${table} RENAME TO ${table}`);
    // SQLite cannot rename an index.
    for (const { name, sql } of indexes) this.#live.exec(`DROP INDEX ${PREFIX}${name}; ${sql}`);
  }

  #schema(type: "table" | "index"): { name: string; sql: string }[] {
    const query =
      "SELECT name, sql FROM sqlite_master WHERE type = ? AND sql NOT NULL AND tbl_name IN (SELECT value FROM json_each(?))";
    return this.#live.exec<{ name: string; sql: string }>(query, type, JSON.stringify(TABLES)).toArray();
  }
}
