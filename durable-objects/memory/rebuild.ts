import * as z from "zod";
import type { MemoryEvent, Numbered } from "../../src/core/memory/events.ts";
import { projectDeleted } from "../../src/core/projects/deletion.ts";
import { type EventQuery, measureEvents, readEvents } from "../../src/db/memory-events.ts";
import type { ObjectEnv } from "../env.ts";
import { isErased } from "../support/erasure.ts";
import type { Outbox } from "../support/outbox.ts";
import { DraftTables } from "./draft-tables.ts";
import { MemoryStore } from "./memory-store.ts";
import type { Summariser } from "./summariser.ts";

const KEY = "rebuild";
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

/** Folds a project's events from Postgres into a draft, which then takes the place of its memory in one transaction. */
export class Rebuild {
  readonly #storage: DurableObjectStorage;
  readonly #env: ObjectEnv;
  readonly #outbox: Outbox<MemoryEvent>;
  readonly #summariser: Summariser;
  readonly #tables: DraftTables;
  readonly #draft: MemoryStore;
  #running: { step: Step; progress: Promise<RebuildProgress> } | undefined;

  constructor(storage: DurableObjectStorage, env: ObjectEnv, outbox: Outbox<MemoryEvent>, summariser: Summariser) {
    this.#storage = storage;
    this.#env = env;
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
    const { total, highest } = await measureEvents(this.#env, query);
    this.#outbox.continueAfter(highest);

    let place = Place.default({ after: 0, events: 0 }).parse(this.#storage.kv.get(KEY));
    for (let pages = 0; pages < PAGES_PER_STEP; pages++) {
      const page = await readEvents(this.#env, query, place.after);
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

  #finish(query: EventQuery, place: Place, { tail }: Step): RebuildProgress {
    this.#outbox.refuseIfParked();
    return this.#storage.transactionSync(() => {
      const unread = tail.filter(({ seq }) => seq > place.after);
      const { events } = this.#fold(unread, place);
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
