import type { Frame, Motion } from "../debuggee.ts";
import { Step } from "../step.ts";

/** A step that has not reached own code after this many more gives up, and the program runs on. */
const MAX_DETOURS = 2_000;
/** How far a step follows calls in generated code, in case one comes back into ours. */
const DETOURS_INTO = 30;

/**
 * `generated` code is in one of our scripts and in none of our sources, as a compiler's helper or a bundled
 * dependency is.
 */
export type Whereabouts = "own" | "generated" | "foreign";

/** A halt that has been asked for, and the way to it past the pauses that are of no interest. */
export class Course {
  readonly reason: "entry" | "step" | "pause";
  readonly #motion: Motion;
  readonly #step: Step;
  readonly #from: Frame[];
  #detours = 0;

  constructor(reason: Course["reason"], motion: Motion = "into", from: Frame[] = []) {
    this.reason = reason;
    this.#motion = motion;
    this.#step = new Step(from, motion);
    this.#from = from;
  }

  /** How to go on from a pause that is at no breakpoint, or undefined when it is the one that was asked for. */
  onward(frames: Frame[], at: Whereabouts | "a caught exception"): Motion | undefined {
    if (this.#detours++ > MAX_DETOURS) return "continue";
    const passing = this.#motion === "into" && this.#detours <= DETOURS_INTO ? "into" : "over";
    if (at === "a caught exception") return this.#step.onward({ frames, reason: "exception" }, true) ?? passing;
    if (this.reason === "pause" && frames.length > 0) return undefined;
    // V8 cannot be made to skip Node's own modules. They are left at once, before it loses the step in a
    // `finally` block.
    if (at === "foreign") return this.reason === "pause" ? "into" : "out";
    if (at === "generated") return passing;
    if (this.#motion !== "into") return this.#step.onward({ frames, reason: "step" }, false);

    // A line can have several stops before its call, and reading an import can itself be a call.
    const [[before], [now]] = [this.#from, frames];
    const isOnTheSameLine = frames.length === this.#from.length && now?.line === before?.line;
    const hasLoopedBack = (now?.column ?? 0) < (before?.column ?? 0);
    return isOnTheSameLine && !hasLoopedBack && this.#detours <= DETOURS_INTO ? "into" : undefined;
  }
}
