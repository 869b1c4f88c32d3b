import { Failure } from "../../../../core/failure.ts";
import { type Breakpoint, filterByCondition } from "../../breakpoint.ts";
import type { Halt, Motion, Setup } from "../../debuggee.ts";
import { VisibleFiles } from "../../visible-files.ts";
import type { Dialect, Values } from "../adapter.ts";
import { isRefusal } from "../protocol/connection.ts";
import { Anything, Stop, Threads } from "../protocol/messages.ts";
import { Placements } from "./placements.ts";
import { type Call, isOwn, stackOf, stackWithOwnCode } from "./stack.ts";
import { Step } from "./step.ts";

const REQUESTS: Record<Motion, string> = { continue: "continue", over: "next", into: "stepIn", out: "stepOut" };

/** The setup as it now stands, shared by all of a program's processes. */
export interface Watch extends Setup {
  /** The adapter has stopped making sense, and the program cannot go on. */
  onBroken(error: unknown): void;
}

type Cause = Pick<Halt, "reason" | "breakpoints" | "thrown">;

/** One process, whose threads stop and go together. It decides which of the adapter's stops are halts. */
export class Session {
  readonly #dialect: Dialect;
  readonly #watch: Watch;
  readonly #placements: Placements;
  readonly #files: VisibleFiles;
  /** Nothing is sent in the middle of deciding on a stop. */
  #turn: Promise<unknown> = Promise.resolve();
  #halted: string | undefined;
  #step: Step | undefined;
  /** Threads at breakpoints, each of which has its turn before any thread moves. */
  #unreported: number[] = [];
  #wantsPause = false;
  #owesBreakpoints = false;
  #hasEnded = false;

  constructor(dialect: Dialect, watch: Watch) {
    this.#dialect = dialect;
    this.#watch = watch;
    this.#placements = new Placements(dialect, watch.root);
    this.#files = new VisibleFiles(watch.root);
    const { connection } = dialect;
    connection.on("stopped", Stop, (stop) => {
      // Evaluating a call stops the program once more.
      if (this.#halted !== undefined || stop.reason === "function call") return;
      this.#inTurn(() => this.#hear(stop)).catch((error: unknown) => this.isLive && watch.onBroken(error));
    });
    void Promise.race([connection.next("terminated", Anything), connection.closed]).then(() => {
      this.#hasEnded = true;
      if (this.#halted !== undefined) watch.onGone(this.#halted);
    });
  }

  get isLive(): boolean {
    return !this.#hasEnded && this.#dialect.connection.isOpen;
  }

  begin(): Promise<void> {
    return this.#inTurn(() =>
      this.#dialect.begin(async () => {
        await this.#placements.replace(this.#watch.breakpoints);
        await this.#dialect.watchExceptions(this.#watch.exceptions);
      }),
    );
  }

  applyBreakpoints(): Promise<void> {
    return this.#inTurn(() =>
      this.#placements.replace(this.#watch.breakpoints).catch((error: unknown) => {
        // An older gdb takes breakpoints only from a stopped program.
        if (!isRefusal(error) || error.message !== "notStopped") throw error;
        this.#owesBreakpoints = true;
        return this.#interrupt();
      }),
    );
  }

  applyExceptions(): Promise<void> {
    return this.#inTurn(() => this.#dialect.watchExceptions(this.#watch.exceptions));
  }

  pause(): Promise<void> {
    return this.#inTurn(async () => {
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

  #inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.#turn.then(() => (this.isLive ? work() : undefined));
    this.#turn = done.catch(() => {});
    return done;
  }

  async #hear(stop: Stop): Promise<void> {
    if (this.#halted !== undefined) return;
    if (this.#owesBreakpoints) await this.#placements.replace(this.#watch.breakpoints);
    this.#owesBreakpoints = false;
    const stack = await this.#stackOf(stop.threadId);
    const [top] = stack;
    this.#unreported = (top && stop.reason === "breakpoint" && (await this.#dialect.alsoAtBreakpoints?.(top))) || [];
    return this.#decide(stop, stack);
  }

  async #decide(stop: Stop, stack: Call[]): Promise<void> {
    const { connection } = this.#dialect;
    const cause = await this.#causeOf(stop, stack);
    if (cause) {
      const isElsewhere = cause.reason !== "entry" && !stack.some(isOwn);
      return this.#halt(cause, stop, (isElsewhere && (await stackWithOwnCode(connection, this.#files))) || stack);
    }

    const step = this.#step;
    if (!step) return this.#move("continue", stop.threadId);
    const isItsThread = step.threadId === stop.threadId;
    const stepped = isItsThread ? stack : await this.#stackOf(step.threadId);
    const motion = step.next(stepped, isItsThread && stop.reason === "step");
    if (!motion) return this.#halt({ reason: "step", breakpoints: [] }, stop, stepped);
    if (motion === "continue") this.#step = undefined;
    return this.#move(motion, motion === "continue" ? stop.threadId : step.threadId);
  }

  /** Empty for a thread that has ended. */
  #stackOf(threadId: number): Promise<Call[]> {
    return stackOf(this.#dialect.connection, this.#files, threadId).catch((error: unknown) => {
      if (isRefusal(error)) return [];
      throw error;
    });
  }

  async #causeOf(stop: Stop, stack: Call[]): Promise<Cause | undefined> {
    const thrown = this.#watch.exceptions === "none" ? undefined : await this.#dialect.thrownAt(stop, stack);
    if (thrown) return { reason: "exception", breakpoints: [], thrown };
    const [top] = stack;
    const step = this.#dialect.stepsOntoBreakpoints && stop.reason === "step" ? this.#step : undefined;
    const isAtBreakpoint = top && (/breakpoint|entry/.test(stop.reason) || step?.isAtNewLine(stack));
    const breakpoints = isAtBreakpoint ? await this.#findHitBreakpoints(stop, top) : [];
    if (this.#watch.stopOnEntry) return { reason: "entry", breakpoints };
    if (breakpoints.length > 0) return { reason: "breakpoint", breakpoints };
    return this.#wantsPause ? { reason: "pause", breakpoints } : undefined;
  }

  /** Conditions are evaluated here, because adapters do not count false ones, and some say nothing when one throws. */
  #findHitBreakpoints(stop: Stop, top: Call): Promise<Breakpoint[]> {
    return filterByCondition(this.#placements.at(stop, top), (condition) =>
      this.#dialect.values
        .holds(top, condition)
        .catch((error) => (isRefusal(error) ? error.message : Promise.reject(error))),
    );
  }

  #halt(cause: Cause, stop: Stop, stack: Call[]): void {
    const { process, values } = this.#dialect;
    const thread = `${process ? `${process} ` : ""}thread ${stack[0]?.threadId ?? stop.threadId}`;
    this.#halted = thread;
    this.#step = undefined;
    this.#wantsPause = false;
    this.#watch.stopOnEntry = false;
    const proceed = (motion: Motion): Promise<void> =>
      this.#inTurn(() => {
        this.#halted = undefined;
        const from = stack.find(isOwn);
        if (motion === "continue" || !from || cause.thrown?.isUncaught) return this.#move("continue", stop.threadId);
        this.#step = new Step(motion, from, stack);
        return this.#move(this.#step.first(), from.threadId);
      });
    this.#watch.onHalt(haltAt(thread, cause, stack, values, proceed));
  }

  async #move(motion: Motion, threadId: number): Promise<void> {
    const waiting = this.#unreported.shift();
    if (waiting !== undefined) {
      const stop = { reason: "breakpoint", threadId: waiting, hitBreakpointIds: [] };
      return this.#decide(stop, await this.#stackOf(waiting));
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

function haltAt(
  thread: string,
  cause: Cause,
  stack: Call[],
  values: Values,
  proceed: (motion: Motion) => Promise<void>,
): Halt {
  const calls = stack.filter(isOwn);
  let hasProceeded = false;

  function requireStanding(): void {
    if (hasProceeded) throw new Failure("invalid_argument", "The program has moved on from that pause.");
  }

  function callAt(frame: number): Call {
    requireStanding();
    const call = calls[frame];
    if (call) return call;
    throw new Failure("not_found", `There is no frame ${frame}: the stack has ${calls.length} in the project's code.`);
  }

  return {
    ...cause,
    thread,
    frames: calls.map(({ name, path, line }) => ({ name, path, line })),
    locals: async (frame, mentioned) => values.locals(callAt(frame), mentioned),
    lookUp: async (frame, path) => values.lookUp(callAt(frame), path),
    evaluate: async (frame, expression) => values.evaluate(callAt(frame), expression),
    async proceed(motion) {
      requireStanding();
      hasProceeded = true;
      await proceed(motion);
    },
  };
}
