import type { TrackedProcess } from "../../core/protocol/capture.ts";
import type { Ending } from "../run/process-tree.ts";
import { labelOf } from "./label.ts";

const KEPT_ENDED = 10;
const LATELY_MS = 30 * 60_000;

/** The dev server and the commands that were run for their output. */
export class Processes {
  #tracked: TrackedProcess[] = [];

  /** Gives what to call when it ends. */
  track(pid: number, command: string): (ending: Ending) => void {
    const tracked: TrackedProcess = { pid, command: labelOf(command), startedAt: Date.now() };
    this.#tracked.push(tracked);
    return ({ code, signal }) => {
      tracked.ended = { at: Date.now(), code, signal };
      const surplus = this.#tracked.filter(({ ended }) => ended).slice(0, -KEPT_ENDED);
      this.#tracked = this.#tracked.filter((each) => !surplus.includes(each));
    };
  }

  list(): TrackedProcess[] {
    return this.#tracked.filter(({ ended }) => !ended || Date.now() - ended.at < LATELY_MS);
  }
}
