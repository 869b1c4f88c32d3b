import type { Value, Variable } from "../../../core/debug/value.ts";
import type { Test } from "../debuggee.ts";

const FIRST_HITS = 5;
const LAST_HITS = 3;
const CHANGE_HITS = 3;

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

/** Keeps the first few hits, the last few, and a few at which a value changed for the first time. */
export class HitHistory {
  readonly kept: Hit[] = [];
  readonly #changeHits = new Set<Hit>();
  /** The paths of the values that have changed so far. */
  readonly #varying = new Set<string>();

  add(hit: Hit): void {
    const { kept } = this;
    const changed = listValuePaths(findChangedVariables(hit.locals, kept.at(-1)?.locals ?? hit.locals));
    const isNewChange = kept.length >= FIRST_HITS && changed.some((path) => !this.#varying.has(path));
    if (isNewChange && this.#changeHits.size < CHANGE_HITS) this.#changeHits.add(hit);
    for (const path of changed) this.#varying.add(path);
    kept.push(hit);

    const at = kept.length - 1 - LAST_HITS;
    const leaving = kept[at];
    if (at >= FIRST_HITS && leaving && !this.#changeHits.has(leaving)) kept.splice(at, 1);
  }

  /** The last hit, the first, those where a value first changed, and then the rest from the end backwards. */
  get ranked(): Hit[] {
    const { kept } = this;
    return [...new Set([...kept.slice(-1), ...kept.slice(0, 1), ...this.#changeHits, ...kept.toReversed()])];
  }
}

/** The variables that differ from `before`. A record keeps only the members that differ. */
export function findChangedVariables(now: Variable[], before: Variable[]): Variable[] {
  const earlier = new Map(before.map(({ name, value }) => [name, value]));
  return now.flatMap(({ name, value }) => {
    const was = earlier.get(name);
    return JSON.stringify(was) === JSON.stringify(value) ? [] : [{ name, value: keepChangedMembers(value, was) }];
  });
}

function keepChangedMembers(value: Value, was: Value | undefined): Value {
  if (value.kind !== "record" || !value.members || !was?.members) return value;
  const members = findChangedVariables(value.members, was.members);
  return { ...value, members, omitted: (value.omitted ?? 0) + value.members.length - members.length };
}

/** Paths such as `order.state`. A list or a map is one path, since its keys come and go. */
function listValuePaths(variables: Variable[]): string[] {
  return variables.flatMap(({ name, value: { kind, text, members } }) =>
    kind === "record" && members && !text.endsWith(")")
      ? listValuePaths(members).map((path) => `${name}.${path}`)
      : [name],
  );
}
