import { createHash } from "node:crypto";

/** The same seed gives the same choices. */
export class Random {
  readonly #seed: string;
  #drawn = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  /** From 0 up to, and not including, `limit`. */
  below(limit: number): number {
    return (
      createHash("sha256")
        .update(`${this.#seed} ${this.#drawn++}`)
        .digest()
        .readUInt32BE() % limit
    );
  }

  pick<T>(items: readonly T[]): T {
    const item = items[this.below(items.length)];
    if (item === undefined) throw new Error("There is nothing to pick from.");
    return item;
  }

  /** Every item once, in a new order each time round, so that a short run leaves none out. */
  *deal<T>(items: readonly T[]): Generator<T, never> {
    for (;;) for (const left = [...items]; left.length > 0; ) yield* left.splice(this.below(left.length), 1);
  }
}
