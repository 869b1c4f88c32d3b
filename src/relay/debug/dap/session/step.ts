import type { Motion } from "../../debuggee.ts";
import { type Call, isOwn } from "./stack.ts";

/**
 * A step that was asked for. The adapter forgets its own at any stop, and ends it in any code,
 * so this steers the thread on from a library, a false condition or a skipped exception.
 */
export class Step {
  readonly threadId: number;
  readonly #motion: Motion;
  readonly #from: Call;
  readonly #depth: number;
  #hasStrayed = false;
  #last: Motion | undefined;

  /** `from` is the innermost own call of `stack`. */
  constructor(motion: Motion, from: Call, stack: Call[]) {
    this.threadId = from.threadId;
    this.#motion = motion;
    this.#from = from;
    this.#depth = stack.length - from.level;
  }

  first(): Motion {
    this.#hasStrayed = this.#from.level > 0;
    this.#last = this.#hasStrayed ? "out" : this.#motion;
    return this.#last;
  }

  /** Whether the thread has come to the start of another line, as against returning into the middle of one. */
  isAtNewLine(stack: Call[]): boolean {
    if (this.#last === "out" || stack.length < this.#depth) return false;
    return stack.length > this.#depth || stack[0]?.line !== this.#from.line;
  }

  /** What to do from here, or undefined when the step is over. `isStepEnd` says that the adapter's own step is. */
  next(stack: Call[], isStepEnd: boolean): Motion | undefined {
    this.#last = this.#steer(stack, isStepEnd);
    return this.#last;
  }

  #steer(stack: Call[], isStepEnd: boolean): Motion | undefined {
    const [top] = stack;
    if (!top || !stack.some(isOwn)) return "continue";
    if (isOwn(top) && isStepEnd && !this.#hasStrayed) return undefined;
    this.#hasStrayed = true;

    const isSameCall = stack.length === this.#depth && top.name === this.#from.name;
    // A library's macro puts lines of its own file into the caller.
    if (!isOwn(top)) return isSameCall && this.#motion !== "out" ? "over" : "out";
    if (stack.length > this.#depth) return this.#motion === "into" ? undefined : "out";
    if (!isSameCall) return undefined;
    return this.#motion === "out" || top.line === this.#from.line ? this.#motion : undefined;
  }
}
