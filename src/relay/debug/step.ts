import type { Halt, Motion } from "./debuggee.ts";

type Stop = Pick<Halt, "frames" | "reason">;

/** A step in progress. A debugger cancels its step at any pause, even a logpoint's, so this chooses how to go on. */
export class Step {
  readonly #from: Halt["frames"];
  readonly #motion: Motion;
  #wasInterrupted = false;

  constructor(from: Halt["frames"], motion: Motion) {
    this.#from = from;
    this.#motion = motion;
  }

  /** How to go on from a pause of the stepping thread, or undefined when the step ends here. */
  chooseMotion({ frames, reason }: Stop, isInterruption: boolean): Motion | undefined {
    const isOnTheWayBack = this.#wasInterrupted && reason === "step";
    if (this.#motion === "into" || !(isInterruption || isOnTheWayBack)) return undefined;

    const deeper = frames.length - this.#from.length;
    this.#wasInterrupted = deeper > 0 || (deeper === 0 && this.#motion === "out");
    if (this.#wasInterrupted) return "out";
    const isOnTheSameLine = deeper === 0 && frames[0]?.line === this.#from[0]?.line;
    return isOnTheWayBack && isOnTheSameLine ? "over" : undefined;
  }
}
