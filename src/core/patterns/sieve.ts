import { CLUE_LENGTH, cluesOf, EDGE } from "./clues.ts";

const UNSIFTED_CHARS = 32_000;
const SYMBOLS = 128;
const [ZERO, NINE] = ["0".charCodeAt(0), "9".charCodeAt(0)];
const EDGE_SYMBOL = EDGE.charCodeAt(0);

/** All digits are one symbol, and characters past ASCII share a few. That only makes a clue easier to meet. */
function symbolOf(code: number): number {
  if (code >= SYMBOLS) return 16 + (code % 16);
  return code >= ZERO && code <= NINE ? ZERO : code;
}

interface Trie {
  /** For each node and symbol, the next node, or 0. */
  next: Uint16Array;
  /** For each node, the items that have a clue ending there. The root has those without any clue. */
  ends: (number[] | undefined)[];
}

/**
 * Finds, in one pass over a line, the few of many patterns that could match it: those whose clues it holds.
 * Trying two hundred patterns on every line of a log would cost several times as much.
 */
export class Sieve<Item> {
  readonly #items: readonly Item[];
  readonly #patternOf: (item: Item) => RegExp;
  /** Which items the line at hand has met. Kept between lines only to save allocating it. */
  readonly #met: Uint8Array;
  #unsifted: number;
  #trie: Trie | undefined;

  constructor(items: readonly Item[], patternOf: (item: Item) => RegExp, unsiftedChars = UNSIFTED_CHARS) {
    this.#unsifted = unsiftedChars;
    this.#items = items;
    this.#patternOf = patternOf;
    this.#met = new Uint8Array(items.length);
  }

  /** Every item that matches is among these, in the order given. */
  candidates(line: string): readonly Item[] {
    // Building it takes longer than trying every pattern on one error, which is all that a short command needs.
    this.#unsifted -= line.length + 1;
    if (this.#unsifted > 0) return this.#items;
    this.#trie ??= trieOf(this.#items.map((item) => cluesOf(this.#patternOf(item))));
    const { next, ends } = this.#trie;
    const found: number[] = [];
    this.#add(ends[0], found);

    // The line is read with an edge before and after it.
    for (let start = -1; start < line.length; start++) {
      for (let at = start, node = 0; at <= line.length; at++) {
        const symbol = at < 0 || at === line.length ? EDGE_SYMBOL : symbolOf(line.charCodeAt(at));
        node = next[node * SYMBOLS + symbol] ?? 0;
        if (node === 0) break;
        this.#add(ends[node], found);
      }
    }

    const items: Item[] = [];
    for (const index of found) {
      const item = this.#items[index];
      if (item !== undefined) items.push(item);
      this.#met[index] = 0;
    }
    return items;
  }

  #add(indexes: number[] | undefined, sorted: number[]): void {
    if (!indexes) return;
    for (const index of indexes) {
      if (this.#met[index]) continue;
      this.#met[index] = 1;
      let at = sorted.length;
      for (; at > 0 && (sorted[at - 1] ?? 0) > index; at--) sorted[at] = sorted[at - 1] ?? 0;
      sorted[at] = index;
    }
  }
}

function trieOf(cluesByItem: string[][]): Trie {
  const size = 1 + cluesByItem.flat().reduce((sum, clue) => sum + Math.min(clue.length, CLUE_LENGTH), 0);
  const { next, ends }: Trie = { next: new Uint16Array(size * SYMBOLS), ends: Array.from({ length: size }) };
  let nodes = 1;
  for (const [index, clues] of cluesByItem.entries()) {
    for (const clue of clues) {
      let node = 0;
      for (let at = 0; at < Math.min(clue.length, CLUE_LENGTH); at++) {
        const edge = node * SYMBOLS + symbolOf(clue.charCodeAt(at));
        node = next[edge] || nodes++;
        next[edge] = node;
      }
      ends[node] = [...new Set([...(ends[node] ?? []), index])];
    }
  }
  return { next, ends };
}
