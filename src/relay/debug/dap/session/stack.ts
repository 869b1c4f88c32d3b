import type { Motion } from "../../debuggee.ts";
import type { VisibleFiles } from "../../visible-files.ts";
import { type Connection, StackTrace, Threads } from "../protocol.ts";

/** Enough to reach own code from deep in a library, without walking the whole of a stack overflow. */
const LEVELS = 200;
const SEARCHED_THREADS = 50;
/** debugpy lists the frames of an exception's causes after the stack itself. */
const CHAINED = /^\[Chained Exc: /;
/** debugpy's note of where it stopped, and the hash that ends a Rust symbol. */
const DECORATION = / \(Current frame\)$|::h[\da-f]{16}$/;

/** A frame, in own code or not. */
export interface StackFrame {
  id: number;
  threadId: number;
  /** 0 is the innermost. */
  level: number;
  name: string;
  /** Root-relative, and only for own code. */
  path: string | undefined;
  line: number;
  address: string | undefined;
}

type OwnFrame = StackFrame & { path: string };

export function isOwn(call: StackFrame): call is OwnFrame {
  return call.path !== undefined;
}

export async function readStack(connection: Connection, files: VisibleFiles, threadId: number): Promise<StackFrame[]> {
  const { stackFrames } = await connection.ask("stackTrace", { threadId, startFrame: 0, levels: LEVELS }, StackTrace);
  const frames = stackFrames
    .filter(({ name }) => !CHAINED.test(name))
    .map(async ({ id, name, line, source, instructionPointerReference: address }, level) => {
      // lldb makes up a path for disassembly, which it marks with a reference.
      const path = source?.path && !source.sourceReference && line > 0 ? await files.find(source.path) : undefined;
      return { id, threadId, level, name: name.replace(DECORATION, ""), path, line, address };
    });
  return Promise.all(frames);
}

/** A pause, a deadlock or a timeout can be reported on a thread of the runtime's, which would show nothing. */
export async function findStackWithOwnCode(
  connection: Connection,
  files: VisibleFiles,
): Promise<StackFrame[] | undefined> {
  const { threads } = await connection.ask("threads", {}, Threads);
  for (const { id } of threads.slice(0, SEARCHED_THREADS)) {
    const stack = await readStack(connection, files, id).catch(() => []);
    if (stack.some(isOwn)) return stack;
  }
  return undefined;
}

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
