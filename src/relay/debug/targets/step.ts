import type { Halt, Motion } from "../debuggee.ts";

/** A step that is under way. To a debugger a logpoint is a breakpoint, which ends a step, so this finishes it. */
export class Step {
  readonly from: Halt;
  readonly #motion: Motion;
  #wasInterrupted = false;

  constructor(from: Halt, motion: Motion) {
    this.from = from;
    this.#motion = motion;
  }

  /** How to go on from a halt of the stepping thread, or undefined when the step ends here. */
  onward(halt: Halt, isOnlyLogging: boolean): Motion | undefined {
    const isOnTheWayBack = this.#wasInterrupted && halt.reason === "step";
    if (this.#motion === "into" || !(isOnlyLogging || isOnTheWayBack)) return undefined;

    const deeper = halt.frames.length - this.from.frames.length;
    this.#wasInterrupted = deeper > 0 || (deeper === 0 && this.#motion === "out");
    if (this.#wasInterrupted) return "out";
    const isOnTheSameLine = deeper === 0 && halt.frames[0]?.line === this.from.frames[0]?.line;
    return isOnTheWayBack && isOnTheSameLine ? "over" : undefined;
  }
}
