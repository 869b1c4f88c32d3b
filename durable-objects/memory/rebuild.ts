import * as z from "zod";
import { SIGNATURE_VERSION } from "../../src/core/errors/signature/sign.ts";
import type { MemoryEvent, Numbered } from "../../src/core/memory/events.ts";
import { linksOf, type Resigning, resign } from "../../src/core/memory/resign.ts";
import { projectDeleted } from "../../src/core/projects/deletion.ts";
import { type EventQuery, measureEvents, readEvents, saveResignings } from "../../src/db/memory-events.ts";
import type { ObjectEnv } from "../env.ts";
import { isErased } from "../support/erasure.ts";
import type { Outbox } from "../support/outbox.ts";
import { DraftTables } from "./draft-tables.ts";
import { MemoryStore } from "./memory-store.ts";
import type { Summariser } from "./summariser.ts";

/** It names the signature version, so that a draft which an earlier release left half done is not carried on. */
const KEY = `rebuild ${SIGNATURE_VERSION}`;
/** Not a time, since on Cloudflare the clock stands still while code runs. */
const PAGES_PER_STEP = 4;

/** How far the draft has got. It is stored with the draft, so a rebuild that is cut off carries on. */
const Place = z.object({ after: z.number(), events: z.number() });
type Place = z.infer<typeof Place>;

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

  constructor(
    storage: DurableObjectStorage,
    env: ObjectEnv,
    live: MemoryStore,
    outbox: Outbox<MemoryEvent>,
    summariser: Summariser,
  ) {
    this.#storage = storage;
    this.#env = env;
    this.#live = live;
    this.#outbox = outbox;
    this.#summariser = summariser;
    this.#tables = new DraftTables(storage.sql);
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

  /** History has changed under the draft, so the next step starts again. */
  discard(): void {
    if (this.#running) this.#running.step.isDiscarded = true;
    if (this.#storage.kv.delete(KEY)) this.#tables.drop();
  }

  async #advance(query: EventQuery, step: Step): Promise<RebuildProgress> {
    if (isErased(this.#storage)) throw projectDeleted();
    await this.#outbox.deliverAll();
    this.#refuseIfParked();
    const { total, highest } = await measureEvents(this.#env, query);
    this.#outbox.continueAfter(highest);

    let place = Place.default({ after: 0, events: 0 }).parse(this.#storage.kv.get(KEY));
    for (let pages = 0; pages < PAGES_PER_STEP; pages++) {
      const read = await readEvents(this.#env, query, place.after);
      const page = step.isDiscarded ? [] : await this.#resign(query, read);
      if (step.isDiscarded) return { done: false, events: 0, total };
      place = this.#storage.transactionSync(() => this.#fold(page, place));
      if (page.length === 0 || place.after >= highest) {
        const progress = this.#finish(query, place, step);
        await this.#summariser.resume();
        return progress;
      }
    }
    return { done: false, events: place.events, total };
  }

  /** An upgrade cannot wait for an operator, so it takes parked events too, though after all the others. */
  #refuseIfParked(): void {
    if (!this.#live.hasOldSignatures()) this.#outbox.refuseIfParked();
  }

  /** Postgres is written before the draft, so a page that is cut off in between is read again as it now stands. */
  async #resign(query: EventQuery, page: Numbered<MemoryEvent>[]): Promise<Numbered<MemoryEvent>[]> {
    const hasDraft = this.#storage.kv.get(KEY) !== undefined;
    const links = new Map<string, string>();
    const findLink = (key: string): string | undefined =>
      links.get(key) ?? (hasDraft ? this.#draft.findLink(key) : undefined);
    const changes: { seq: number; fields: Resigning }[] = [];
    const resigned = page.map(({ seq, event: stored }) => {
      const fields = resign(stored, findLink);
      if (fields) changes.push({ seq, fields });
      const event = { ...stored, ...fields };
      for (const key of linksOf(event)) links.set(key, event.signature);
      return { seq, event };
    });
    if (changes.length > 0) await saveResignings(this.#env, query, changes);
    return resigned;
  }

  #finish(query: EventQuery, place: Place, { tail }: Step): RebuildProgress {
    this.#refuseIfParked();
    return this.#storage.transactionSync(() => {
      const unread = tail.filter(({ seq }) => seq > place.after);
      const { events } = this.#fold(unread, place);
      this.#outbox.changeParked((parked, seq) => {
        const event = { ...parked, ...resign(parked, this.#draft.findLink) };
        if (!unread.some((other) => other.seq === seq)) this.#draft.replay(event);
        return event;
      });
      this.#tables.promote();
      this.#summariser.restart(query);
      this.#storage.kv.delete(KEY);
      return { done: true, events, total: events };
    });
  }

  #fold(page: Numbered<MemoryEvent>[], { after, events }: Place): Place {
    if (this.#storage.kv.get(KEY) === undefined) this.#tables.create();
    for (const { event } of page) this.#draft.replay(event);
    const place = { after: page.at(-1)?.seq ?? after, events: events + page.length };
    this.#storage.kv.put(KEY, place);
    return place;
  }
}
