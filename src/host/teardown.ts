type Step = () => void | Promise<void>;

/** Undoes a start-up in reverse order, once, however far it got. */
export class Teardown {
  readonly #steps: Step[] = [];
  readonly #begun = new AbortController();
  #running: Promise<void> | undefined;

  /** Aborted before the first step is undone. */
  get signal(): AbortSignal {
    return this.#begun.signal;
  }

  add(step: Step): void {
    this.#steps.push(step);
  }

  run(): Promise<void> {
    this.#begun.abort();
    this.#running ??= this.#unwind();
    return this.#running;
  }

  async #unwind(): Promise<void> {
    const step = this.#steps.pop();
    if (!step) return;
    try {
      await step();
    } finally {
      await this.#unwind();
    }
  }
}
