import { setTimeout as sleep } from "node:timers/promises";

/** Of a longer queue the middle goes, since the first errors are the cause and the last are the present. */
const MAX_WAITING = 16;
const REST_PER_WORK = 4;
const MAX_REST_MS = 1_000;

/** Work that is done in turn, and takes no more than a fifth of our time however much of it comes. */
export class Backlog {
  readonly #waiting: (() => Promise<void>)[] = [];
  #last: Promise<void> = Promise.resolve();
  #isWorking = false;

  add(work: () => Promise<void>): void {
    if (this.#waiting.push(work) > MAX_WAITING) this.#waiting.splice(MAX_WAITING / 2, 1);
    if (!this.#isWorking) void this.#work();
  }

  /** Does what is waiting without rest, for somebody who needs the result. */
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
