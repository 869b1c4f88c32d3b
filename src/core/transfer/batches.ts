/** Of one request or transaction. At three bytes a character, it stays within the 4 MB of a request's body. */
export const BATCH = { rows: 500, chars: 500_000 };

/** Gathers items into batches. One that is too large for any goes alone. */
export class Batcher<Item> {
  #items: Item[] = [];
  #chars = 0;

  /** Gives the batch before this item, if the item has no room in it. */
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

export function* batchesOf<Item>(items: Iterable<Item>): Generator<Item[]> {
  const batcher = new Batcher<Item>();
  for (const item of items) {
    const full = batcher.add(item, JSON.stringify(item).length);
    if (full) yield full;
  }
  const rest = batcher.take();
  if (rest) yield rest;
}
