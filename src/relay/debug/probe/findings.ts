import type { Variable } from "../../../core/debug/value.ts";
import type { Breakpoint } from "../breakpoint.ts";
import type { Frame, Thrown } from "../debuggee.ts";

/** What one run may cost. Past these, a probe or a place that throws is no longer watched. */
export const CAPS = { hits: 500, throwsPerPlace: 100, throws: 1_000, framesWithLocals: 4, frames: 12 } as const;

const FIRST_HITS = 5;
const LAST_HITS = 3;
const KEPT_THROWS = 200;

export interface Probe {
  breakpoint: Breakpoint;
  expressions: string[];
}

export interface Hit {
  locals: Variable[];
  /** Each is named by its expression. One that threw is a plain value that says so. */
  expressions: Variable[];
}

export interface Throw extends Thrown {
  /** Own code only, innermost first. The first few have their locals. */
  frames: (Frame & { locals?: Variable[] | undefined })[];
}

/** What a probed run has shown so far, in bounded memory. */
export class Findings {
  readonly throws: Throw[] = [];
  readonly notes = new Set<string>();
  readonly #hits = new Map<Probe, (Hit & { number: number })[]>();

  addHit(probe: Probe, hit: Hit): void {
    const kept = this.hitsOf(probe);
    kept.push({ ...hit, number: ++probe.breakpoint.hits });
    if (kept.length > FIRST_HITS + LAST_HITS) kept.splice(FIRST_HITS, 1);
    this.#hits.set(probe, kept);
  }

  /** The first few and the last few. */
  hitsOf(probe: Probe): (Hit & { number: number })[] {
    return this.#hits.get(probe) ?? [];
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
