import type { Teaching } from "../../src/core/journal/teaching.ts";
import type { Actor, MemoryEvent } from "../../src/core/memory/events.ts";
import type { ObjectEnv } from "../env.ts";
import { withoutDeparted } from "./departures.ts";
import type { EventLog } from "./event-log.ts";
import type { MemoryStore } from "./memory-store.ts";

/** Takes in, many events at a time, what was first written elsewhere: in the journal, or in a backup. */
export class Imports {
  readonly #ctx: DurableObjectState;
  readonly #env: ObjectEnv;
  readonly #store: MemoryStore;
  readonly #log: EventLog;

  constructor(ctx: DurableObjectState, env: ObjectEnv, store: MemoryStore, log: EventLog) {
    this.#ctx = ctx;
    this.#env = env;
    this.#store = store;
    this.#log = log;
  }

  /** Takes in what sessions say, as they stood at `readAt`. A repeat changes nothing. */
  journal(actor: Actor, teachings: Teaching[], readAt: number): void {
    const { ledger } = this.#store;
    for (const teaching of teachings) {
      const event: MemoryEvent = { ...actor, ...teaching, type: "journaled" };
      if (!ledger.has(event) && !ledger.racedDeletion(event, readAt)) this.#log.append(event);
    }
    this.#ctx.waitUntil(this.#log.outbox.send());
  }

  /** Applies a backup's events in order. Gives for each whether it was new, or undefined where it fits nothing here. */
  async restore(events: MemoryEvent[]): Promise<(boolean | undefined)[]> {
    const outcomes = (await withoutDeparted(this.#env, events)).map((event) => {
      if (this.#store.ledger.has(event)) return false;
      if (event.type === "reported" && !this.#store.log(event.logId)) return undefined;
      this.#log.append(event);
      return true;
    });
    this.#ctx.waitUntil(this.#log.outbox.send());
    return outcomes;
  }
}
