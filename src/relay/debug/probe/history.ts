import { changesIn, pathsOf } from "../../../core/debug/changes.ts";
import type { Value, Variable } from "../../../core/debug/value.ts";
import type { Test } from "../debuggee.ts";

const FIRST_HITS = 5;
const LAST_HITS = 3;
const TURNS = 3;

export interface Hit {
  /** Counts the probe's recorded hits, from 1. */
  number: number;
  test?: Test | undefined;
  locals: Variable[];
  /** Each is named by its expression. One that threw is a plain value that says so. */
  expressions: Variable[];
  /** What a probed function's call went on to return, or a plain value that says what it threw. */
  result?: Value | undefined;
}

/** Of a series of hits: the first few, the last few, and a few at which something that had been steady changed. */
export class History {
  readonly kept: Hit[] = [];
  readonly #turns = new Set<Hit>();
  /** The paths of the values that have changed so far. */
  readonly #varying = new Set<string>();

  add(hit: Hit): void {
    const { kept } = this;
    const changed = pathsOf(changesIn(hit.locals, kept.at(-1)?.locals ?? hit.locals));
    const isTurn = kept.length >= FIRST_HITS && changed.some((path) => !this.#varying.has(path));
    if (isTurn && this.#turns.size < TURNS) this.#turns.add(hit);
    for (const path of changed) this.#varying.add(path);
    kept.push(hit);

    const at = kept.length - 1 - LAST_HITS;
    const leaving = kept[at];
    if (at >= FIRST_HITS && leaving && !this.#turns.has(leaving)) kept.splice(at, 1);
  }

  /** The last, the first, the turns, and then the rest from the end backwards. */
  get ranked(): Hit[] {
    const { kept } = this;
    return [...new Set([...kept.slice(-1), ...kept.slice(0, 1), ...this.#turns, ...kept.toReversed()])];
  }
}
