import * as z from "zod";

const KEY = "dismissed_relays";
const KEPT = 100;

const Stored = z.array(z.string()).default([]);

/** The processes that their owner has disconnected. One that was asleep never heard, and an old bridge tries again. */
export class Dismissals {
  readonly #kv: SyncKvStorage;

  constructor(kv: SyncKvStorage) {
    this.#kv = kv;
  }

  add(processId: string): void {
    this.#kv.put(KEY, [processId, ...this.#all()].slice(0, KEPT));
  }

  has(processId: string): boolean {
    return this.#all().includes(processId);
  }

  #all(): string[] {
    return Stored.parse(this.#kv.get(KEY));
  }
}
