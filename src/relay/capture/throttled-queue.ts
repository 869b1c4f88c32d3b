import { setTimeout as sleep } from "node:timers/promises";

/** A full queue drops from its middle, since the first errors show the cause and the last show the current state. */
const MAX_WAITING = 16;
const REST_PER_WORK = 4;
const MAX_REST_MS = 1_000;

/** Runs tasks one at a time, and rests between them so that they take at most a fifth of our time. */
export class ThrottledQueue {
  readonly #waiting: (() => Promise<void>)[] = [];
  #last: Promise<void> = Promise.resolve();
  #isWorking = false;

  add(work: () => Promise<void>): void {
    if (this.#waiting.push(work) > MAX_WAITING) this.#waiting.splice(MAX_WAITING / 2, 1);
    if (!this.#isWorking) void this.#work();
  }

  /** Runs the queued tasks without resting, for a caller that needs their results. */
  async finish(): Promise<void> {
    for (let left = this.#waiting.length; left > 0; left--) await this.#next();
    await this.#last;
  }

  async #work(): Promise<void> {
    this.#isWorking = true;
    while (this.#waiting.length > 0) {
      const startedAt = performance.now();
      await this.#next();
      await sleep(Math.min(MAX_REST_MS, REST_PER_WORK * (performance.now() - startedAt)), undefined, { ref: false });
    }
    this.#isWorking = false;
  }

  #next(): Promise<void> {
    // Failing to read an error must not end the dev server, and its lines are in the buffer regardless.
    this.#last = this.#last.then(() => this.#waiting.shift()?.()).catch(() => {});
    return this.#last;
  }
}
