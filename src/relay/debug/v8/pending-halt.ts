import type { Frame, Motion } from "../debuggee.ts";
import { Step } from "../step.ts";

/** A step that has not reached own code after this many more steps gives up, and the program continues. */
const MAX_EXTRA_STEPS = 2_000;
/** How far a step follows calls in generated code, in case one comes back into ours. */
const EXTRA_STEPS_INTO = 30;

/**
 * `generated` code is in one of our scripts and in none of our sources, as a compiler's helper or a bundled
 * dependency is.
 */
export type CodeKind = "own" | "generated" | "foreign";

/**
 * A step, pause or entry that was asked for. It decides how to continue from each V8 pause until that halt is reached.
 */
export class PendingHalt {
  readonly reason: "entry" | "step" | "pause";
  readonly #motion: Motion;
  readonly #step: Step;
  readonly #from: Frame[];
  #extraSteps = 0;

  constructor(reason: PendingHalt["reason"], motion: Motion = "into", from: Frame[] = []) {
    this.reason = reason;
    this.#motion = motion;
    this.#step = new Step(from, motion);
    this.#from = from;
  }

  /** How to go on from a pause that is at no breakpoint, or undefined when it is the one that was asked for. */
  chooseMotion(frames: Frame[], at: CodeKind | "a caught exception"): Motion | undefined {
    if (this.#extraSteps++ > MAX_EXTRA_STEPS) return "continue";
    const passing = this.#motion === "into" && this.#extraSteps <= EXTRA_STEPS_INTO ? "into" : "over";
    if (at === "a caught exception") return this.#step.chooseMotion({ frames, reason: "exception" }, true) ?? passing;
    if (this.reason === "pause" && frames.length > 0) return undefined;
    // V8 cannot be made to skip Node's own modules. They are left at once, before it loses the step in a
    // `finally` block.
    if (at === "foreign") return this.reason === "pause" ? "into" : "out";
    if (at === "generated") return passing;
    if (this.#motion !== "into") return this.#step.chooseMotion({ frames, reason: "step" }, false);

    // A line can have several stops before its call, and reading an import can itself be a call.
    const [[before], [now]] = [this.#from, frames];
    const isOnTheSameLine = frames.length === this.#from.length && now?.line === before?.line;
    const hasLoopedBack = (now?.column ?? 0) < (before?.column ?? 0);
    return isOnTheSameLine && !hasLoopedBack && this.#extraSteps <= EXTRA_STEPS_INTO ? "into" : undefined;
  }
}
