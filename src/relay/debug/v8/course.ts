import type { Frame, Halt, Motion } from "../debuggee.ts";
import { Step } from "../step.ts";

/** A step that has not reached own code after this many more gives up, and the program runs on. */
const STEPS_TO_OWN_CODE = 500;
/** By now it is not in the unmapped first lines of a function of ours, so stepping out is safe, and quicker. */
const STEPS_UNTIL_LOST = 50;

/** A halt that has been asked for, and the way to it past the pauses that are of no interest. */
export class Course {
  readonly reason: "entry" | "step" | "pause";
  readonly #motion: Motion;
  readonly #step: Step;
  #detours = 0;

  constructor(reason: Course["reason"], motion: Motion = "into", from: Frame[] = []) {
    this.reason = reason;
    this.#motion = motion;
    this.#step = new Step(from, motion);
  }

  /** How to go on from a pause that is at no breakpoint, or undefined when it is the one that was asked for. */
  onward(frames: Halt["frames"], at: "own code" | "other code" | "a caught exception"): Motion | undefined {
    if (this.#detours++ > STEPS_TO_OWN_CODE) return "continue";
    if (at === "own code") return this.#step.onward({ frames, reason: "step" }, false);
    const passing = this.#motion === "into" ? "into" : "over";
    if (at === "a caught exception") return this.#step.onward({ frames, reason: "exception" }, true) ?? passing;
    return frames.length > 0 && this.#detours > STEPS_UNTIL_LOST ? "out" : passing;
  }
}
