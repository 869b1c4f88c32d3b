import { EventEmitter, once } from "node:events";
import { Failure, getErrorMessage } from "../../../core/failure.ts";
import { isStep, type Launch, type Move } from "../../../core/protocol/debugging.ts";
import type { Root } from "../../root.ts";
import type { Ending } from "../../run/process-tree.ts";
import { filterByCondition } from "../breakpoint.ts";
import type { Debuggee, ExceptionMode, Halt, Motion, Setup } from "../debuggee.ts";
import { Step } from "../step.ts";
import { type BreakpointList, Logs } from "./breakpoint-list.ts";

/** How long a step's own thread is waited for, while another thread's halt is ready to show. */
const OWN_THREAD_MS = 1_000;

/** How to start a target. It is kept for restarts. */
export interface TargetSpec {
  /** Shown in the relay's terminal. */
  description: string;
  cwd: string;
  /** Absent for an attached program. */
  launch?: Launch;
  /** How long to wait for its first halt. */
  entryMs: number;
  open(setup: Setup): Promise<Debuggee>;
  breakpoints: BreakpointList;
  exceptions: ExceptionMode;
}

export const MAX_RUNNING = 4;
/** Those that have exited are kept too, to be read and started again. */
const MAX_KEPT = 16;
export const IDLE_MS = 10 * 60_000;

/** A relay's named targets. They belong to it and not to its connection, so they outlast a gateway's restart. */
export class Targets {
  readonly #root: Root;
  readonly #report: (line: string) => void;
  readonly #idleMs = Number(process.env.DEJABUG_IDLE_MS) || IDLE_MS;
  readonly #entries = new Map<string, { target: Target; idle: NodeJS.Timeout }>();
  #isClosed = false;

  constructor(root: Root, report: (line: string) => void) {
    this.#root = root;
    this.#report = report;
  }

  get running(): string[] {
    return [...this.#entries.values()].filter(({ target }) => !target.ending).map(({ target }) => target.name);
  }

  /** Using a target keeps it alive. */
  get(name: string): Target {
    const entry = this.#entries.get(name);
    entry?.idle.refresh();
    if (entry) return entry.target;
    const others = [...this.#entries.keys()];
    const hint = others.length > 0 ? `There are: ${others.join(", ")}.` : "Call reset with a target to start one.";
    throw new Failure("not_found", `No target is called ${name}. One is stopped after 10 idle minutes. ${hint}`);
  }

  /** Replaces any target of that name. */
  async start(name: string, opening: TargetSpec): Promise<Target> {
    if (this.#isClosed) throw new Failure("unavailable", "The relay is stopping.");
    const others = this.running.filter((other) => other !== name);
    if (others.length >= MAX_RUNNING) {
      throw new Failure(
        "too_large",
        `${MAX_RUNNING} targets can run at once. Stop one of these first: ${others.join(", ")}.`,
      );
    }
    const [oldest] = [...this.#entries].find(([, { target }]) => target.ending) ?? [];
    if (oldest && this.#entries.size >= MAX_KEPT) void this.stop(oldest);

    // The old one may hold the port that the new one needs. The name is taken at once, so two resets leave one program.
    const stopped = this.stop(name);
    const target = new Target(name, this.#root, {
      ...opening,
      open: (setup) => stopped.then(() => opening.open(setup)),
    });
    const idle = setTimeout(() => {
      if (!target.ending) this.#report(`stopped ${name}, which was idle`);
      void this.stop(name);
    }, this.#idleMs).unref();
    this.#entries.set(name, { target, idle });
    return target;
  }

  async stop(name: string): Promise<void> {
    const entry = this.#entries.get(name);
    this.#entries.delete(name);
    clearTimeout(entry?.idle);
    await entry?.target.close();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#entries.keys()].map((name) => this.stop(name)));
  }
}

/** A program that an agent is stepping through. Its threads halt one by one, and are shown in that order. */
export class Target {
  readonly name: string;
  readonly opening: TargetSpec;
  readonly logs = new Logs();
  readonly debuggee: Promise<Debuggee>;
  ending: Ending | undefined;
  #halts: Halt[] = [];
  #shown: Halt | undefined;
  #step: { thread: string; step: Step } | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  readonly #closed = new AbortController();
  readonly #changes = new EventEmitter().setMaxListeners(0);

  constructor(name: string, root: Root, opening: TargetSpec) {
    this.name = name;
    this.opening = opening;
    this.debuggee = opening.open({
      root,
      breakpoints: opening.breakpoints.active,
      exceptions: opening.exceptions,
      stopOnEntry: true,
      signal: this.#closed.signal,
      onHalt: (halt) => void this.#onHalt(halt).catch(() => {}),
      onGone: (thread) => this.#drop((halt) => halt.thread === thread),
    });
    this.debuggee.then(
      async ({ ended }) => this.close(await ended),
      () => this.#end({}),
    );
  }

  /** The halt that the caller is told of, and that steps and reads apply to. */
  show(): Halt | undefined {
    [this.#shown] = this.#halts;
    return this.#shown;
  }

  get othersHalted(): number {
    return Math.max(this.#halts.length - 1, 0);
  }

  requireHalt(): Halt {
    const halt = this.show();
    if (halt) return halt;
    if (this.ending) throw new Failure("not_found", `${this.name} has exited. Call reset to start it again.`);
    throw new Failure("invalid_argument", `${this.name} is running. Call pause or wait_for_pause first.`);
  }

  /** Runs calls one at a time, so that two steps sent together are both taken and both answered. */
  enqueue<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }

  async move(move: Move, waitMs: number): Promise<void> {
    const deadline = Date.now() + waitMs;
    const [halt] = this.#halts;
    if (isStep(move)) return this.#takeStep(move, deadline);
    // `resume` is also how one waits, so it never runs past a halt that the caller has not seen.
    if (halt && (move === "continue" || (move === "resume" && halt === this.#shown)))
      await this.#proceed(halt, "continue");
    if (move === "pause" && !halt && !this.ending) await (await this.debuggee).pause();
    if (move !== "continue") await this.#waitUntil(() => this.#halts.length > 0, deadline);
  }

  async applyBreakpoints(): Promise<void> {
    if (!this.ending) await (await this.debuggee).setBreakpoints(this.opening.breakpoints.active);
  }

  async setExceptions(mode: ExceptionMode): Promise<void> {
    this.opening.exceptions = mode;
    if (!this.ending) await (await this.debuggee).setExceptions(mode);
  }

  async close(ending: Ending = {}): Promise<void> {
    this.#end(ending);
    this.#closed.abort();
    await (await this.debuggee.catch(() => undefined))?.close();
  }

  async #takeStep(motion: Motion, deadline: number): Promise<void> {
    const from = this.requireHalt();
    const isOwn = ({ thread }: Halt): boolean => thread === from.thread;
    await this.#proceed(from, motion);
    await this.#waitUntil(() => this.#halts.some(isOwn), Math.min(Date.now() + OWN_THREAD_MS, deadline));
    await this.#waitUntil(() => this.#halts.length > 0, deadline);
    this.#halts.sort((a, b) => Number(isOwn(b)) - Number(isOwn(a)));
  }

  async #proceed(halt: Halt, motion: Motion): Promise<void> {
    this.#drop((other) => other === halt);
    this.#step = motion === "continue" ? undefined : { thread: halt.thread, step: new Step(halt.frames, motion) };
    const atEntry =
      halt.reason === "entry" && halt.breakpoints.length === 0 && motion === "continue"
        ? await this.#findBreakpointsAtEntry(halt)
        : [];
    if (atEntry.length > 0) return this.#onHalt({ ...halt, reason: "breakpoint", breakpoints: atEntry });
    await halt.proceed(motion);
  }

  /** Breakpoints on the line of the entry pause. They were set after it stopped there, so it would skip them. */
  #findBreakpointsAtEntry({ frames: [top], evaluate }: Halt): Promise<Halt["breakpoints"]> {
    const here = this.opening.breakpoints.active.filter(
      ({ spec, boundLine }) => top && boundLine === top.line && spec.covers(top.path),
    );
    return filterByCondition(here, (condition) =>
      evaluate(0, condition).then(({ text }) => /^true$/i.test(text), getErrorMessage),
    );
  }

  async #onHalt(halt: Halt): Promise<void> {
    const { breakpoints } = this.opening;
    const active = breakpoints.active.length;
    for (const breakpoint of halt.breakpoints) {
      breakpoint.hits++;
      const message = breakpoints.getLogMessage(breakpoint);
      if (message) await this.logs.add(message, halt);
    }
    if (breakpoints.active.length < active) await this.applyBreakpoints();

    const stopping = halt.breakpoints.filter((breakpoint) => !breakpoints.getLogMessage(breakpoint));
    const isOnlyLogging = halt.reason !== "entry" && halt.breakpoints.length > 0 && stopping.length === 0;
    const step = this.#step?.thread === halt.thread ? this.#step.step : undefined;
    const motion = step ? step.chooseMotion(halt, isOnlyLogging) : isOnlyLogging && "continue";
    if (motion) return halt.proceed(motion);

    if (step) this.#step = undefined;
    if (this.ending) return;
    this.#halts.push(isOnlyLogging ? { ...halt, reason: "step", breakpoints: [] } : halt);
    this.#changes.emit("change");
  }

  #drop(isOver: (halt: Halt) => boolean): void {
    this.#halts = this.#halts.filter((halt) => !isOver(halt));
  }

  #end(ending: Ending): void {
    this.ending ??= ending;
    this.#halts = [];
    this.#changes.emit("change");
  }

  async #waitUntil(isMet: () => boolean, deadline: number): Promise<void> {
    const signal = AbortSignal.timeout(Math.max(deadline - Date.now(), 0));
    while (!isMet() && !this.ending && !signal.aborted) await once(this.#changes, "change", { signal }).catch(() => {});
  }
}
