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

/** The variables that differ from before. Of a record, only the members that do. */
export function changesIn(now: Variable[], before: Variable[]): Variable[] {
  const earlier = new Map(before.map(({ name, value }) => [name, value]));
  return now.flatMap(({ name, value }) => {
    const was = earlier.get(name);
    return JSON.stringify(was) === JSON.stringify(value) ? [] : [{ name, value: narrowed(value, was) }];
  });
}

function narrowed(value: Value, was: Value | undefined): Value {
  if (value.kind !== "record" || !value.members || !was?.members) return value;
  const members = changesIn(value.members, was.members);
  return { ...value, members, omitted: (value.omitted ?? 0) + value.members.length - members.length };
}

/** Such as `order.state`. A list or a map counts as one, since its keys come and go. */
function pathsOf(variables: Variable[]): string[] {
  return variables.flatMap(({ name, value: { kind, text, members } }) =>
    kind === "record" && members && !text.endsWith(")") ? pathsOf(members).map((path) => `${name}.${path}`) : [name],
  );
}
