/** The limits of one request or transaction. At three bytes a character, a batch fits a request's 4 MB. */
export const BATCH = { rows: 500, chars: 500_000 };

/** Gathers items into batches. One that is too large for any goes alone. */
export class Batcher<Item> {
  #items: Item[] = [];
  #chars = 0;

  /** Returns the batch so far if this item does not fit in it, and starts the next with the item. */
  add(item: Item, chars: number): Item[] | undefined {
    const isFull = this.#items.length === BATCH.rows || this.#chars + chars > BATCH.chars;
    const full = isFull ? this.take() : undefined;
    this.#items.push(item);
    this.#chars += chars;
    return full;
  }

  take(): Item[] | undefined {
    const items = this.#items;
    [this.#items, this.#chars] = [[], 0];
    return items.length > 0 ? items : undefined;
  }
}

export function* splitIntoBatches<Item>(items: Iterable<Item>): Generator<Item[]> {
  const batcher = new Batcher<Item>();
  for (const item of items) {
    const full = batcher.add(item, JSON.stringify(item).length);
    if (full) yield full;
  }
  const rest = batcher.take();
  if (rest) yield rest;
}
