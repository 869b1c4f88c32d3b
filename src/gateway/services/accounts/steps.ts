const STEP_MS = 5_000;

/** One request's share of a long job. The caller sends the request again until the job is done. */
export class Step {
  readonly #endsAt = Date.now() + STEP_MS;

  get isOver(): boolean {
    return Date.now() >= this.#endsAt;
  }

  /** Runs `batch` until it gives true, and at least once. False when the time is up first. */
  async finishes(batch: () => Promise<boolean>): Promise<boolean> {
    while (!(await batch())) if (this.isOver) return false;
    return true;
  }
}
