import * as z from "zod";
import { Failure, getErrorMessage } from "../../../core/failure.ts";
import type { Breakpoint } from "../breakpoint.ts";
import type { Frame, Halt, Motion, Test } from "../debuggee.ts";
import { Step } from "../step.ts";
import { ThreadBreakpoints } from "./breakpoints.ts";
import { Exceptions, parseException } from "./exceptions.ts";
import { createFrameReaders, PausedFrame } from "./paused-frame.ts";
import type { Program } from "./program.ts";
import { BreakpointSet, type CallFrame, type Channel, Paused, ScriptParsed } from "./protocol.ts";
import { Script } from "./script.ts";
import { Tests } from "./tests.ts";

const METHODS: Record<Motion, string> = {
  continue: "Debugger.resume",
  over: "Debugger.stepOver",
  into: "Debugger.stepInto",
  out: "Debugger.stepOut",
};

/** Either why a pause is a halt, or how to leave it. */
type Decision = Pick<Halt, "reason" | "breakpoints" | "thrown"> | Motion;

/** A step that has not reached own code after this many more steps gives up, and the program continues. */
const MAX_EXTRA_STEPS = 2_000;
/** How far a step follows calls in generated code, in case one comes back into ours. */
const EXTRA_STEPS_INTO = 30;

/** `generated` code is in one of our scripts but in none of our sources: a compiler's helper, a bundled dependency. */
type CodeKind = "own" | "generated" | "foreign";

/** One JavaScript thread: a Node process's main one, a worker, or a page. */
export class Thread {
  /** Under --inspect-brk, the pause that Node makes by itself is the entry. */
  keepsBreakOnStart = false;
  readonly #channel: Channel;
  readonly #name: string;
  readonly #program: Program;
  readonly #breakpoints: ThreadBreakpoints;
  readonly #exceptions: Exceptions;
  readonly #tests: Tests | undefined;
  /** Breakpoints that are disabled in this thread until a test next starts or ends. */
  readonly #disabled = new Set<Breakpoint>();
  /** The scripts that may hold own code. */
  readonly #scripts = new Map<string, Script>();
  /** V8's ids for the breakpoints that wait for the first own statement. */
  readonly #entries: string[] = [];
  #hasModules = false;
  /** Placing breakpoints, one script at a time. */
  #placing: Promise<void> = Promise.resolve();
  #pendingHalt: PendingHalt | undefined;
  /** A requested pause is no longer wanted, but V8 cannot cancel it. */
  #isPauseStale = false;
  #isHalted = false;

  constructor(channel: Channel, name: string, program: Program) {
    this.#channel = channel;
    this.#name = name;
    this.#program = program;
    this.#breakpoints = new ThreadBreakpoints(channel, program);
    this.#exceptions = new Exceptions(channel, name, program);
    this.#tests = program.setup.onTest && new Tests(channel, (test) => this.#onTest(test));
    channel.on("Debugger.scriptParsed", ScriptParsed, (parsed) => this.#onScript(parsed));
    channel.on("Debugger.paused", Paused, (paused) => {
      this.#onPause(paused).catch((error) => {
        this.#note(error);
        return channel.post(METHODS.continue);
      });
    });
    channel.on("Debugger.resumed", z.unknown(), () => this.#release());
    channel.onClose(() => this.#release());
  }

  get hasOwnCode(): boolean {
    return this.#scripts.size > 0;
  }

  async start(): Promise<void> {
    await Promise.all([this.#channel.tell("Debugger.enable"), this.#tests?.start()]);
    await this.#placing;
  }

  placeBreakpoints(scripts: Script[] = [...this.#scripts.values()]): Promise<void> {
    this.#placing = this.#placing.then(async () => {
      const breakpoints = this.#program.breakpoints.filter((breakpoint) => !this.#disabled.has(breakpoint));
      for (const script of scripts)
        await this.#breakpoints.place(script, breakpoints).catch((error) => this.#note(error));
    });
    return this.#placing;
  }

  /** Not before own code loads: tools throw and catch hundreds of exceptions as they start. */
  watchExceptions(): Promise<void> {
    return this.#exceptions.watch(this.#hasModules);
  }

  async pause(): Promise<void> {
    if (this.#isHalted) return;
    this.#pendingHalt = new PendingHalt("pause");
    // V8 drops a pause that lands in code which it skips.
    await Promise.all([this.#skip([]), this.#channel.post("Debugger.pause")]);
  }

  /** Called when any thread halts, since that satisfies a request for an entry or a pause. */
  cancelPendingHalt(): void {
    for (const breakpointId of this.#entries.splice(0))
      void this.#channel.post("Debugger.removeBreakpoint", { breakpointId });
    if (this.#pendingHalt?.reason !== "pause") return;
    this.#pendingHalt = undefined;
    this.#isPauseStale = true;
  }

  /** The pause that follows this event waits for the placing. */
  #onTest(test: Test): void {
    this.#program.setup.onTest?.(test);
    if (this.#disabled.size === 0) return;
    this.#disabled.clear();
    void this.placeBreakpoints();
  }

  async #setDisabled(breakpoints: Breakpoint[], isDisabled: boolean): Promise<void> {
    const changing = breakpoints.filter((breakpoint) => this.#disabled.has(breakpoint) !== isDisabled);
    if (changing.length === 0) return;
    for (const breakpoint of changing) this.#disabled[isDisabled ? "add" : "delete"](breakpoint);
    await Promise.all([this.placeBreakpoints(), isDisabled && this.#tests?.pauseAtNextEvent()]);
  }

  #onScript(parsed: ScriptParsed): void {
    const { loading } = this.#program;
    if (!loading.mayBeOwn(parsed.url)) return;
    const script = new Script(parsed, this.#channel, this.#program);
    this.#scripts.set(script.id, script);
    this.#hasModules ||= script.isModule && parsed.url.startsWith("file:");
    // Skip patterns are set only now. A worker starts with a pause pending, and would step slowly through skipped code
    // looking for a place to stop.
    if (this.#scripts.size === 1) void this.#skip(loading.skipped);
    void this.watchExceptions();
    void this.placeBreakpoints([script]).then(async () => {
      if (this.#program.wantsEntry) await this.#markEntry(script).catch((error) => this.#note(error));
      if (loading.holdsScripts) await this.#channel.post("Runtime.runIfWaitingForDebugger");
    });
  }

  /** Modules are compiled in one order and run in another, so each is marked until one of them runs. */
  async #markEntry(script: Script): Promise<void> {
    const location = await script.findEntry();
    // V8 allows one breakpoint per place for each method, and the user's breakpoints use `setBreakpoint`.
    const mark = location && { ...location, scriptId: undefined, url: script.url };
    if (mark)
      this.#entries.push((await this.#channel.ask("Debugger.setBreakpointByUrl", mark, BreakpointSet)).breakpointId);
  }

  #skip(patterns: string[]): Promise<void> {
    return this.#channel.post("Debugger.setBlackboxPatterns", { patterns });
  }

  async #onPause(paused: Paused): Promise<void> {
    if (this.#pendingHalt?.reason === "pause" || this.#isPauseStale) await this.#skip(this.#program.loading.skipped);
    await this.#placing;
    const calls = await Promise.all(paused.callFrames.map((callFrame) => this.#createFrame(callFrame)));
    const readers = createFrameReaders(calls.filter((call) => call !== undefined));
    const isInOurScript = this.#scripts.has(paused.callFrames[0]?.location.scriptId ?? "");
    const at = calls[0] ? "own" : isInOurScript ? "generated" : "foreign";
    const decision = await this.#decide(paused, readers.frames, at);
    this.#isPauseStale = false;
    if (typeof decision !== "string" || decision === "continue") this.#pendingHalt = undefined;
    if (typeof decision === "string") return this.#channel.post(METHODS[decision]);

    const test = await this.#tests?.findCurrent();
    this.#isHalted = true;
    const proceed = (motion: Motion): Promise<void> => {
      this.#isHalted = false;
      this.#pendingHalt = motion === "continue" ? undefined : new PendingHalt("step", motion, readers.frames);
      return this.#channel.post(METHODS[motion]);
    };
    const setDisabled = this.#setDisabled.bind(this);
    this.#program.onHalt({ thread: this.#name, ...decision, ...readers, test, setDisabled, proceed });
  }

  async #decide(paused: Paused, frames: Frame[], at: CodeKind): Promise<Decision> {
    const isMarked = this.#program.wantsEntry && paused.hitBreakpoints.some((id) => this.#entries.includes(id));
    if (isMarked || (paused.reason === "Break on start" && this.keepsBreakOnStart))
      this.#pendingHalt = new PendingHalt("entry");
    const pending = this.#pendingHalt;
    const exception = parseException(paused);
    if (exception) {
      const thrown = await this.#exceptions.findThrown(exception, paused, frames[0], [...this.#scripts.values()]);
      if (thrown) return { reason: "exception", breakpoints: [], thrown };
      return pending?.chooseMotion(frames, "a caught exception") ?? "continue";
    }

    const isLoadPause = this.#program.loading.isLoadPause(paused);
    const breakpoints = await this.#breakpoints.findHit(paused, isLoadPause);
    if (breakpoints.length > 0) return { reason: isMarked ? "entry" : "breakpoint", breakpoints };
    if (pending) return pending.chooseMotion(frames, at) ?? { reason: pending.reason, breakpoints };
    // V8 gives no reason for a `debugger` statement, so it is the pause that nothing else explains.
    const isUnexplained = paused.reason === "other" && paused.hitBreakpoints.length === 0 && !this.#isPauseStale;
    return at === "own" && isUnexplained ? { reason: "breakpoint", breakpoints } : "continue";
  }

  async #createFrame(callFrame: CallFrame): Promise<PausedFrame | undefined> {
    const script = this.#scripts.get(callFrame.location.scriptId);
    const frame = await script?.describeFrame(callFrame);
    return script && frame && new PausedFrame(frame, callFrame, script, this.#channel);
  }

  #release(): void {
    if (this.#isHalted) this.#program.setup.onGone(this.#name);
    this.#isHalted = false;
  }

  #note(error: unknown): void {
    const hasEnded = error instanceof Failure && error.code === "not_found";
    if (!hasEnded) this.#program.notes.add(`The debugger lost track of ${this.#name}: ${getErrorMessage(error)}`);
  }
}

/** A step, pause or entry that was asked for. It decides how to go on from each V8 pause until it is reached. */
class PendingHalt {
  readonly reason: "entry" | "step" | "pause";
  readonly #motion: Motion;
  readonly #step: Step;
  readonly #from: Frame[];
  #extraSteps = 0;

  constructor(reason: PendingHalt["reason"], motion: Motion = "into", from: Frame[] = []) {
    this.reason = reason;
    this.#motion = motion;
    this.#step = new Step(from, motion);
    this.#from = from;
  }

  /** How to go on from a pause that is at no breakpoint, or undefined when it is the one that was asked for. */
  chooseMotion(frames: Frame[], at: CodeKind | "a caught exception"): Motion | undefined {
    if (this.#extraSteps++ > MAX_EXTRA_STEPS) return "continue";
    const passing = this.#motion === "into" && this.#extraSteps <= EXTRA_STEPS_INTO ? "into" : "over";
    if (at === "a caught exception") return this.#step.chooseMotion({ frames, reason: "exception" }, true) ?? passing;
    if (this.reason === "pause" && frames.length > 0) return undefined;
    // V8 cannot be made to skip Node's own modules. They are left at once, before it loses the step in a
    // `finally` block.
    if (at === "foreign") return this.reason === "pause" ? "into" : "out";
    if (at === "generated") return passing;
    if (this.#motion !== "into") return this.#step.chooseMotion({ frames, reason: "step" }, false);

    // A line can have several stops before its call, and reading an import can itself be a call.
    const [[before], [now]] = [this.#from, frames];
    const isOnTheSameLine = frames.length === this.#from.length && now?.line === before?.line;
    const hasLoopedBack = (now?.column ?? 0) < (before?.column ?? 0);
    return isOnTheSameLine && !hasLoopedBack && this.#extraSteps <= EXTRA_STEPS_INTO ? "into" : undefined;
  }
}
