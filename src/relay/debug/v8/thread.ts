import * as z from "zod";
import { Failure, messageOf } from "../../../core/failure.ts";
import type { Breakpoint } from "../breakpoint.ts";
import type { Frame, Halt, Motion, Test } from "../debuggee.ts";
import { Call, readersOf } from "./call.ts";
import type { Channel } from "./channel.ts";
import { Course, type Whereabouts } from "./course.ts";
import { Exceptions, exceptionOf } from "./exceptions.ts";
import type { Program } from "./program.ts";
import { BreakpointSet, type CallFrame, Paused, ScriptParsed } from "./protocol.ts";
import { Script } from "./script.ts";
import { Spots } from "./spots.ts";
import { Tests } from "./tests.ts";

const METHODS: Record<Motion, string> = {
  continue: "Debugger.resume",
  over: "Debugger.stepOver",
  into: "Debugger.stepInto",
  out: "Debugger.stepOut",
};

/** Either why a pause is a halt, or how to leave it. */
type Verdict = Pick<Halt, "reason" | "breakpoints" | "thrown"> | Motion;

/** One JavaScript thread: a Node process's main one, a worker, or a page. */
export class Thread {
  /** Under --inspect-brk, the pause that Node makes by itself is the entry. */
  keepsBreakOnStart = false;
  readonly #channel: Channel;
  readonly #name: string;
  readonly #program: Program;
  readonly #spots: Spots;
  readonly #exceptions: Exceptions;
  readonly #tests: Tests | undefined;
  /** Not placed in this thread until a test next starts or ends. */
  readonly #aside = new Set<Breakpoint>();
  /** Those that may hold own code. */
  readonly #scripts = new Map<string, Script>();
  /** V8's ids for the breakpoints that wait for the first own statement. */
  readonly #entries: string[] = [];
  #hasModules = false;
  /** Placing breakpoints, one script at a time. */
  #placing: Promise<void> = Promise.resolve();
  #course: Course | undefined;
  /** V8 cannot take back a request to pause. */
  #isPauseStale = false;
  #isHalted = false;

  constructor(channel: Channel, name: string, program: Program) {
    this.#channel = channel;
    this.#name = name;
    this.#program = program;
    this.#spots = new Spots(channel, program);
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
      const breakpoints = this.#program.breakpoints.filter((breakpoint) => !this.#aside.has(breakpoint));
      for (const script of scripts) await this.#spots.place(script, breakpoints).catch((error) => this.#note(error));
    });
    return this.#placing;
  }

  /** Not before own code loads: tools throw and catch hundreds of exceptions as they start. */
  watchExceptions(): Promise<void> {
    return this.#exceptions.watch(this.#hasModules);
  }

  async pause(): Promise<void> {
    if (this.#isHalted) return;
    this.#course = new Course("pause");
    // V8 drops a pause that lands in code which it skips.
    await Promise.all([this.#skip([]), this.#channel.post("Debugger.pause")]);
  }

  /** Some thread has halted, which answers any request for an entry or a pause. */
  settle(): void {
    for (const breakpointId of this.#entries.splice(0))
      void this.#channel.post("Debugger.removeBreakpoint", { breakpointId });
    if (this.#course?.reason !== "pause") return;
    this.#course = undefined;
    this.#isPauseStale = true;
  }

  /** The pause that follows this event waits for the placing. */
  #onTest(test: Test): void {
    this.#program.setup.onTest?.(test);
    if (this.#aside.size === 0) return;
    this.#aside.clear();
    void this.placeBreakpoints();
  }

  async #setAside(breakpoints: Breakpoint[], isAside: boolean): Promise<void> {
    const changing = breakpoints.filter((breakpoint) => this.#aside.has(breakpoint) !== isAside);
    if (changing.length === 0) return;
    for (const breakpoint of changing) this.#aside[isAside ? "add" : "delete"](breakpoint);
    await Promise.all([this.placeBreakpoints(), isAside && this.#tests?.pauseAtNextEvent()]);
  }

  #onScript(parsed: ScriptParsed): void {
    const { loading } = this.#program;
    if (!loading.mayBeOwn(parsed.url)) return;
    const script = new Script(parsed, this.#channel, this.#program);
    this.#scripts.set(script.id, script);
    this.#hasModules ||= script.isModule && parsed.url.startsWith("file:");
    // No sooner: a worker starts with a pause pending, and would crawl through skipped code in search of a
    // place for it.
    if (this.#scripts.size === 1) void this.#skip(loading.skipped);
    void this.watchExceptions();
    void this.placeBreakpoints([script]).then(async () => {
      if (this.#program.wantsEntry) await this.#markEntry(script).catch((error) => this.#note(error));
      if (loading.isGated) await this.#channel.post("Runtime.runIfWaitingForDebugger");
    });
  }

  /** Modules are compiled in one order and run in another, so each is marked until one of them runs. */
  async #markEntry(script: Script): Promise<void> {
    const location = await script.entry();
    // V8 allows one breakpoint at a place by each method, and the caller's use the other.
    const mark = location && { ...location, scriptId: undefined, url: script.url };
    if (mark)
      this.#entries.push((await this.#channel.ask("Debugger.setBreakpointByUrl", mark, BreakpointSet)).breakpointId);
  }

  #skip(patterns: string[]): Promise<void> {
    return this.#channel.post("Debugger.setBlackboxPatterns", { patterns });
  }

  async #onPause(paused: Paused): Promise<void> {
    if (this.#course?.reason === "pause" || this.#isPauseStale) await this.#skip(this.#program.loading.skipped);
    await this.#placing;
    const calls = await Promise.all(paused.callFrames.map((callFrame) => this.#callOf(callFrame)));
    const readers = readersOf(calls.filter((call) => call !== undefined));
    const isInOurScript = this.#scripts.has(paused.callFrames[0]?.location.scriptId ?? "");
    const verdict = await this.#judge(
      paused,
      readers.frames,
      calls[0] ? "own" : isInOurScript ? "generated" : "foreign",
    );
    this.#isPauseStale = false;
    if (typeof verdict !== "string" || verdict === "continue") this.#course = undefined;
    if (typeof verdict === "string") return this.#channel.post(METHODS[verdict]);

    const test = await this.#tests?.findCurrent();
    this.#isHalted = true;
    const proceed = (motion: Motion): Promise<void> => {
      this.#isHalted = false;
      this.#course = motion === "continue" ? undefined : new Course("step", motion, readers.frames);
      return this.#channel.post(METHODS[motion]);
    };
    this.#program.onHalt({
      thread: this.#name,
      ...verdict,
      ...readers,
      test,
      setAside: this.#setAside.bind(this),
      proceed,
    });
  }

  async #judge(paused: Paused, frames: Frame[], at: Whereabouts): Promise<Verdict> {
    const isMarked = this.#program.wantsEntry && paused.hitBreakpoints.some((id) => this.#entries.includes(id));
    if (isMarked || (paused.reason === "Break on start" && this.keepsBreakOnStart)) this.#course = new Course("entry");
    const course = this.#course;
    const exception = exceptionOf(paused);
    if (exception) {
      const thrown = await this.#exceptions.judge(exception, paused, frames[0], [...this.#scripts.values()]);
      if (thrown) return { reason: "exception", breakpoints: [], thrown };
      return course?.onward(frames, "a caught exception") ?? "continue";
    }

    const isWakeUp = this.#program.loading.isWakeUp(paused);
    const breakpoints = await this.#spots.hitBy(paused, isWakeUp);
    if (breakpoints.length > 0) return { reason: isMarked ? "entry" : "breakpoint", breakpoints };
    if (course) return course.onward(frames, at) ?? { reason: course.reason, breakpoints };
    // V8 gives no reason for a `debugger` statement, so it is the pause that nothing else explains.
    const isUnexplained = paused.reason === "other" && paused.hitBreakpoints.length === 0 && !this.#isPauseStale;
    return at === "own" && isUnexplained ? { reason: "breakpoint", breakpoints } : "continue";
  }

  async #callOf(callFrame: CallFrame): Promise<Call | undefined> {
    const script = this.#scripts.get(callFrame.location.scriptId);
    const frame = await script?.frameOf(callFrame);
    return script && frame && new Call(frame, callFrame, script, this.#channel);
  }

  #release(): void {
    if (this.#isHalted) this.#program.setup.onGone(this.#name);
    this.#isHalted = false;
  }

  #note(error: unknown): void {
    const hasEnded = error instanceof Failure && error.code === "not_found";
    if (!hasEnded) this.#program.notes.add(`The debugger lost track of ${this.#name}: ${messageOf(error)}`);
  }
}
