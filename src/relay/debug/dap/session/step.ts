import type { Motion } from "../../debuggee.ts";
import { isOwn, type StackFrame } from "./stack.ts";

/**
 * A step that the user asked for. The adapter cancels its own step at any stop, and may end it in a library. This
 * continues the step after a false condition or a skipped exception, and until it is back in own code.
 */
export class AdapterStep {
  readonly threadId: number;
  readonly #motion: Motion;
  readonly #from: StackFrame;
  readonly #depth: number;
  #hasLeftStep = false;
  #last: Motion | undefined;

  /** `from` is the innermost own call of `stack`. */
  constructor(motion: Motion, from: StackFrame, stack: StackFrame[]) {
    this.threadId = from.threadId;
    this.#motion = motion;
    this.#from = from;
    this.#depth = stack.length - from.level;
  }

  first(): Motion {
    this.#hasLeftStep = this.#from.level > 0;
    this.#last = this.#hasLeftStep ? "out" : this.#motion;
    return this.#last;
  }

  /** Whether the thread has come to the start of another line, as against returning into the middle of one. */
  isAtNewLine(stack: StackFrame[]): boolean {
    if (this.#last === "out" || stack.length < this.#depth) return false;
    return stack.length > this.#depth || stack[0]?.line !== this.#from.line;
  }

  /** The next motion, or undefined when the step is over. `isStepEnd` says that the adapter's own step has ended. */
  next(stack: StackFrame[], isStepEnd: boolean): Motion | undefined {
    this.#last = this.#chooseMotion(stack, isStepEnd);
    return this.#last;
  }

  #chooseMotion(stack: StackFrame[], isStepEnd: boolean): Motion | undefined {
    const [top] = stack;
    if (!top || !stack.some(isOwn)) return "continue";
    if (isOwn(top) && isStepEnd && !this.#hasLeftStep) return undefined;
    this.#hasLeftStep = true;

    const isSameCall = stack.length === this.#depth && top.name === this.#from.name;
    // A library's macro puts lines of its own file into the caller.
    if (!isOwn(top)) return isSameCall && this.#motion !== "out" ? "over" : "out";
    if (stack.length > this.#depth) return this.#motion === "into" ? undefined : "out";
    if (!isSameCall) return undefined;
    return this.#motion === "out" || top.line === this.#from.line ? this.#motion : undefined;
  }
}
