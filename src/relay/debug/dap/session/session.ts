import { Failure } from "../../../../core/failure.ts";
import { type Breakpoint, filterByCondition } from "../../breakpoint.ts";
import type { Halt, Motion, Setup } from "../../debuggee.ts";
import { VisibleFiles } from "../../visible-files.ts";
import type { Dialect, FrameReader } from "../adapter.ts";
import { Anything, isRefusal, Stop, Threads } from "../protocol.ts";
import { SessionBreakpoints } from "./breakpoints.ts";
import { AdapterStep, findStackWithOwnCode, isOwn, readStack, type StackFrame } from "./stack.ts";

const REQUESTS: Record<Motion, string> = { continue: "continue", over: "next", into: "stepIn", out: "stepOut" };

/** The current setup, shared by all of a program's processes. */
export interface SessionSetup extends Setup {
  /** Called when the adapter has failed, so that the program cannot continue. */
  onBroken(error: unknown): void;
}

type Cause = Pick<Halt, "reason" | "breakpoints" | "thrown">;

/** One process, whose threads stop and resume together. It decides which of the adapter's stops are halts. */
export class Session {
  readonly #dialect: Dialect;
  readonly #setup: SessionSetup;
  readonly #placements: SessionBreakpoints;
  readonly #files: VisibleFiles;
  /** Work is queued, so that no request is sent while a stop is being handled. */
  #queue: Promise<unknown> = Promise.resolve();
  #halted: string | undefined;
  #step: AdapterStep | undefined;
  /** Other threads that are at breakpoints. Each is reported before any thread resumes. */
  #unreported: number[] = [];
  #wantsPause = false;
  #hasUnsentBreakpoints = false;
  #hasEnded = false;

  constructor(dialect: Dialect, setup: SessionSetup) {
    this.#dialect = dialect;
    this.#setup = setup;
    this.#placements = new SessionBreakpoints(dialect, setup.root);
    this.#files = new VisibleFiles(setup.root);
    const { connection } = dialect;
    connection.on("stopped", Stop, (stop) => {
      // Evaluating a call stops the program once more.
      if (this.#halted !== undefined || stop.reason === "function call") return;
      this.#enqueue(() => this.#onStop(stop)).catch((error: unknown) => this.isLive && setup.onBroken(error));
    });
    void Promise.race([connection.next("terminated", Anything), connection.closed]).then(() => {
      this.#hasEnded = true;
      if (this.#halted !== undefined) setup.onGone(this.#halted);
    });
  }

  get isLive(): boolean {
    return !this.#hasEnded && this.#dialect.connection.isOpen;
  }

  begin(): Promise<void> {
    return this.#enqueue(() =>
      this.#dialect.begin(async () => {
        await this.#placements.replace(this.#setup.breakpoints);
        await this.#dialect.watchExceptions?.(this.#setup.exceptions);
      }),
    );
  }

  applyBreakpoints(): Promise<void> {
    return this.#enqueue(() =>
      this.#placements.replace(this.#setup.breakpoints).catch((error: unknown) => {
        // An older gdb takes breakpoints only from a stopped program.
        if (!isRefusal(error) || error.message !== "notStopped") throw error;
        this.#hasUnsentBreakpoints = true;
        return this.#interrupt();
      }),
    );
  }

  applyExceptions(): Promise<void> {
    return this.#enqueue(async () => this.#dialect.watchExceptions?.(this.#setup.exceptions));
  }

  pause(): Promise<void> {
    return this.#enqueue(async () => {
      if (this.#halted !== undefined) return;
      this.#wantsPause = true;
      await this.#interrupt();
    });
  }

  async #interrupt(): Promise<void> {
    const { connection } = this.#dialect;
    const { threads } = await connection.ask("threads", {}, Threads).catch(() => ({ threads: [] }));
    await connection.tell("pause", { threadId: threads[0]?.id ?? 1 });
  }

  #enqueue(work: () => Promise<void>): Promise<void> {
    const done = this.#queue.then(() => (this.isLive ? work() : undefined));
    this.#queue = done.catch(() => {});
    return done;
  }

  async #onStop(stop: Stop): Promise<void> {
    if (this.#halted !== undefined) return;
    if (this.#hasUnsentBreakpoints) await this.#placements.replace(this.#setup.breakpoints);
    this.#hasUnsentBreakpoints = false;
    const stack = await this.#readStack(stop.threadId);
    const [top] = stack;
    this.#unreported =
      (top && stop.reason === "breakpoint" && (await this.#dialect.listOtherStoppedThreads?.(top))) || [];
    return this.#decide(stop, stack);
  }

  async #decide(stop: Stop, stack: StackFrame[]): Promise<void> {
    const { connection } = this.#dialect;
    const cause = await this.#findCause(stop, stack);
    if (cause) {
      const isElsewhere = cause.reason !== "entry" && !stack.some(isOwn);
      return this.#halt(cause, stop, (isElsewhere && (await findStackWithOwnCode(connection, this.#files))) || stack);
    }

    const step = this.#step;
    if (!step) return this.#move("continue", stop.threadId);
    const isItsThread = step.threadId === stop.threadId;
    const stepped = isItsThread ? stack : await this.#readStack(step.threadId);
    const motion = step.next(stepped, isItsThread && stop.reason === "step");
    if (!motion) return this.#halt({ reason: "step", breakpoints: [] }, stop, stepped);
    if (motion === "continue") this.#step = undefined;
    return this.#move(motion, motion === "continue" ? stop.threadId : step.threadId);
  }

  /** Empty for a thread that has ended. */
  #readStack(threadId: number): Promise<StackFrame[]> {
    return readStack(this.#dialect.connection, this.#files, threadId).catch((error: unknown) => {
      if (isRefusal(error)) return [];
      throw error;
    });
  }

  async #findCause(stop: Stop, stack: StackFrame[]): Promise<Cause | undefined> {
    const thrown = this.#setup.exceptions === "none" ? undefined : await this.#dialect.findThrown(stop, stack);
    if (thrown) return { reason: "exception", breakpoints: [], thrown };
    const [top] = stack;
    const step = this.#dialect.stepsOntoBreakpoints && stop.reason === "step" ? this.#step : undefined;
    const isAtBreakpoint = top && (/breakpoint|entry/.test(stop.reason) || step?.isAtNewLine(stack));
    const breakpoints = isAtBreakpoint ? await this.#findHitBreakpoints(stop, top) : [];
    if (this.#setup.stopOnEntry) return { reason: "entry", breakpoints };
    if (breakpoints.length > 0) return { reason: "breakpoint", breakpoints };
    return this.#wantsPause ? { reason: "pause", breakpoints } : undefined;
  }

  /** Conditions are evaluated here, because adapters do not count false ones, and some say nothing when one throws. */
  #findHitBreakpoints(stop: Stop, top: StackFrame): Promise<Breakpoint[]> {
    return filterByCondition(this.#placements.findHit(stop, top), (condition) =>
      this.#dialect.values
        .testCondition(top, condition)
        .catch((error) => (isRefusal(error) ? error.message : Promise.reject(error))),
    );
  }

  #halt(cause: Cause, stop: Stop, stack: StackFrame[]): void {
    const { process, values } = this.#dialect;
    const thread = `${process ? `${process} ` : ""}thread ${stack[0]?.threadId ?? stop.threadId}`;
    this.#halted = thread;
    this.#step = undefined;
    this.#wantsPause = false;
    this.#setup.stopOnEntry = false;
    const proceed = (motion: Motion): Promise<void> =>
      this.#enqueue(() => {
        this.#halted = undefined;
        const from = stack.find(isOwn);
        if (motion === "continue" || !from || cause.thrown?.isUncaught) return this.#move("continue", stop.threadId);
        this.#step = new AdapterStep(motion, from, stack);
        return this.#move(this.#step.first(), from.threadId);
      });
    this.#setup.onHalt(createHalt(thread, cause, stack, values, proceed));
  }

  async #move(motion: Motion, threadId: number): Promise<void> {
    const waiting = this.#unreported.shift();
    if (waiting !== undefined) {
      const stop = { reason: "breakpoint", threadId: waiting, hitBreakpointIds: [] };
      return this.#decide(stop, await this.#readStack(waiting));
    }
    try {
      await this.#dialect.connection.tell(REQUESTS[motion], { threadId });
    } catch (error) {
      if (!this.isLive) return;
      if (motion === "continue" || !isRefusal(error)) throw error;
      // There is nowhere to step to, as from the outermost frame.
      this.#step = undefined;
      await this.#move("continue", threadId);
    }
  }
}

function createHalt(
  thread: string,
  cause: Cause,
  stack: StackFrame[],
  values: FrameReader,
  proceed: (motion: Motion) => Promise<void>,
): Halt {
  const calls = stack.filter(isOwn);
  let hasProceeded = false;

  function requirePaused(): void {
    if (hasProceeded) throw new Failure("invalid_argument", "The program has moved on from that pause.");
  }

  function getFrame(frame: number): StackFrame {
    requirePaused();
    const call = calls[frame];
    if (call) return call;
    throw new Failure("not_found", `There is no frame ${frame}: the stack has ${calls.length} in the project's code.`);
  }

  return {
    ...cause,
    thread,
    frames: calls.map(({ name, path, line }) => ({ name, path, line })),
    locals: async (frame, mentioned) => values.locals(getFrame(frame), mentioned),
    lookUp: async (frame, path) => values.lookUp(getFrame(frame), path),
    evaluate: async (frame, expression) => values.evaluate(getFrame(frame), expression),
    async proceed(motion) {
      requirePaused();
      hasProceeded = true;
      await proceed(motion);
    },
  };
}
