import { changesIn, pathsOf } from "../../../core/debug/changes.ts";
import type { Variable } from "../../../core/debug/value.ts";
import type { Breakpoint } from "../breakpoint.ts";
import type { Frame, Thrown } from "../debuggee.ts";

/** What one run may cost. Past these, a probe or a place that throws is no longer watched. */
export const CAPS = { hits: 500, throwsPerPlace: 100, throws: 1_000, framesWithLocals: 4, frames: 12 } as const;

const FIRST_HITS = 5;
const LAST_HITS = 3;
const TURNS = 3;
const KEPT_THROWS = 200;

export interface Probe {
  breakpoint: Breakpoint;
  expressions: string[];
}

interface Hit {
  locals: Variable[];
  /** Each is named by its expression. One that threw is a plain value that says so. */
  expressions: Variable[];
}

export interface Throw extends Thrown {
  /** Own code only, innermost first. The first few have their locals. */
  frames: (Frame & { locals?: Variable[] | undefined })[];
}

interface History {
  kept: (Hit & { number: number; isTurn: boolean })[];
  /** The paths of the values that have changed so far. */
  varying: Set<string>;
}

/** What a probed run has shown so far, in bounded memory. */
export class Findings {
  readonly throws: Throw[] = [];
  readonly notes = new Set<string>();
  readonly #histories = new Map<Probe, History>();

  addHit(probe: Probe, hit: Hit): void {
    const history = this.#histories.get(probe) ?? { kept: [], varying: new Set() };
    this.#histories.set(probe, history);
    const { kept, varying } = history;
    const changed = pathsOf(changesIn(hit.locals, kept.at(-1)?.locals ?? hit.locals));
    const isTurn = kept.length >= FIRST_HITS && changed.some((path) => !varying.has(path));
    for (const path of changed) varying.add(path);
    kept.push({
      ...hit,
      number: ++probe.breakpoint.hits,
      isTurn: isTurn && kept.filter((each) => each.isTurn).length < TURNS,
    });

    const leaving = kept.length - 1 - LAST_HITS;
    if (leaving >= FIRST_HITS && !kept[leaving]?.isTurn) kept.splice(leaving, 1);
  }

  /** The first few, the last few, and a few at which something that had been steady changed. */
  hitsOf(probe: Probe): History["kept"] {
    return this.#histories.get(probe)?.kept ?? [];
  }

  /** An exception that is only being thrown on keeps the frames of where it began. */
  addThrow(thrown: Throw): void {
    const earlier = this.throws.findLast(({ identity }) => identity !== undefined && identity === thrown.identity);
    if (earlier && !isSamePlace(earlier.frames[0], thrown.frames[0])) {
      earlier.isUncaught ||= thrown.isUncaught;
      return;
    }
    this.throws.push(thrown);
    if (this.throws.length > KEPT_THROWS) this.throws.splice(KEPT_THROWS / 4, 1);
  }
}

function isSamePlace(a: Frame | undefined, b: Frame | undefined): boolean {
  return a?.path === b?.path && a?.line === b?.line;
}
