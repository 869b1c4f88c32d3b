import type { SourceFunction } from "../syntax/source-function.ts";

export interface BreakpointSpec {
  id: string;
  /** For answers: the file, or the pattern that stands for it. */
  label: string;
  /** Whether the breakpoint applies to the file at this root-relative path. */
  covers(path: string): boolean;
  /** Root-relative. Absent when a pattern picks the files. */
  file?: string | undefined;
  /** Counting from 1, in the source as it was written. */
  line: number;
  condition?: string | undefined;
  /** If set, the breakpoint is at the start of this function, or with `isAtReturn` at its returns. */
  function?: SourceFunction | undefined;
  isAtReturn?: boolean;
}

/**
 * A breakpoint or a probe, with the counts and flags that explain why it has or has not fired. Debuggers update them.
 */
export class Breakpoint {
  readonly spec: BreakpointSpec;
  /** Whether the program has loaded its file. */
  isLoaded = false;
  /** The line that it was bound to. That is a later one if the requested line has no code. */
  boundLine: number | undefined;
  /** Why it could not be bound, as a sentence. */
  obstacle: string | undefined;
  /** Its function begins with a loop, so one call can reach it many times. */
  isRepeated = false;
  /** Its function returns at the first place where it can be stopped. */
  isAlsoReturn = false;
  hits = 0;
  timesFalse = 0;
  timesThrew = 0;
  /** What its condition last threw. */
  conditionError: string | undefined;

  constructor(spec: BreakpointSpec) {
    this.spec = spec;
  }

  /** Counts one evaluation of its condition, and says whether that held. A string is the error that it threw. */
  countCondition(outcome: boolean | string): boolean {
    if (outcome === false) this.timesFalse++;
    if (typeof outcome === "string") {
      this.timesThrew++;
      this.conditionError = outcome;
    }
    return outcome === true;
  }
}

/** The breakpoints that have no condition, or whose condition holds. `evaluate` gives its truth, or its error. */
export async function filterByCondition(
  breakpoints: Breakpoint[],
  evaluate: (condition: string) => Promise<boolean | string>,
): Promise<Breakpoint[]> {
  const met: Breakpoint[] = [];
  for (const breakpoint of breakpoints) {
    const { condition } = breakpoint.spec;
    if (!condition || breakpoint.countCondition(await evaluate(condition))) met.push(breakpoint);
  }
  return met;
}
