import * as z from "zod";
import { Failure, messageOf } from "../../../core/failure.ts";
import type { Halt, Motion } from "../debuggee.ts";
import { Call } from "./call.ts";
import type { Channel } from "./channel.ts";
import type { Program } from "./program.ts";
import { Paused, ScriptParsed } from "./protocol.ts";
import { Script } from "./script.ts";
import { Spots } from "./spots.ts";
import { ThrowLimit } from "./throw-limit.ts";
import { describeThrown, exceptionOf } from "./thrown.ts";

const METHODS: Record<Motion, string> = {
  continue: "Debugger.resume",
  over: "Debugger.stepOver",
  into: "Debugger.stepInto",
  out: "Debugger.stepOut",
};
/** A step that has not reached own code after this many more gives up, and the program runs on. */
const STEPS_TO_OWN_CODE = 500;

/** One JavaScript thread: a Node process's main one, a worker, or a page. */
export class Thread {
  readonly #channel: Channel;
  readonly #name: string;
  readonly #program: Program;
  readonly #spots: Spots;
  readonly #throwLimit: ThrowLimit;
  /** Those that may hold own code. */
  readonly #scripts = new Map<string, Script>();
  /** Placing breakpoints, one script at a time. */
  #placing: Promise<void> = Promise.resolve();
  /** Why the next pause is wanted, and how to go on if it is outside own code. */
  #awaited: { reason: "entry" | "step" | "pause"; motion: Motion; steps: number } | undefined;
  /** V8 cannot take back a request to pause. */
  #isPauseStale = false;
  #keepsBreakOnStart = false;
  #isHalted = false;

  constructor(channel: Channel, name: string, program: Program) {
    this.#channel = channel;
    this.#name = name;
    this.#program = program;
    this.#spots = new Spots(channel);
    this.#throwLimit = new ThrowLimit(channel, program.notes);
    channel.on("Debugger.scriptParsed", ScriptParsed, (parsed) => this.#onScript(parsed));
    channel.on(
      "Debugger.paused",
      Paused,
      (paused) => void this.#onPause(paused).catch((error) => this.#recover(error)),
    );
    channel.on("Debugger.resumed", z.unknown(), () => this.#release());
    channel.onClose(() => this.#release());
  }

  get hasOwnCode(): boolean {
    return this.#scripts.size > 0;
  }

  async start(): Promise<void> {
    await Promise.all([
      this.#channel.tell("Debugger.enable"),
      this.#channel.tell("Debugger.setBlackboxPatterns", { patterns: this.#program.loading.skipped }),
    ]);
    await this.#placing;
  }

  placeBreakpoints(scripts: Script[] = [...this.#scripts.values()]): Promise<void> {
    this.#placing = this.#placing.then(async () => {
      const { breakpoints } = this.#program;
      for (const script of scripts) await this.#spots.place(script, breakpoints).catch((error) => this.#note(error));
    });
    return this.#placing;
  }

  /** Not before own code loads: tools throw and catch hundreds of exceptions as they start. */
  async armExceptions(): Promise<void> {
    if (this.hasOwnCode) await this.#channel.post("Debugger.setPauseOnExceptions", { state: this.#program.exceptions });
  }

  pause(reason: "entry" | "pause"): Promise<void> {
    if (this.#isHalted) return Promise.resolve();
    this.#awaited = { reason, motion: "into", steps: 0 };
    return this.#channel.post("Debugger.pause");
  }

  /** Under --inspect-brk, the pause that Node makes by itself is the entry. */
  expectEntry(): void {
    this.#keepsBreakOnStart = true;
  }

  /** Another thread has answered the request. */
  cancelPause(): void {
    if (!this.#awaited || this.#awaited.reason === "step") return;
    this.#awaited = undefined;
    this.#isPauseStale = true;
  }

  #onScript(parsed: ScriptParsed): void {
    const { loading, origins } = this.#program;
    if (!loading.mayBeOwn(parsed.url)) return;
    const script = new Script(parsed, this.#channel, origins);
    this.#scripts.set(script.id, script);
    if (this.#scripts.size === 1) void this.armExceptions();
    void this.placeBreakpoints([script]).then(() => {
      if (!loading.isGated) return;
      if (this.#program.wantsEntry && !this.#awaited) void this.pause("entry");
      void this.#channel.post("Runtime.runIfWaitingForDebugger");
    });
  }

  async #onPause(paused: Paused): Promise<void> {
    await this.#placing;
    const calls = await Promise.all(
      paused.callFrames.map(async (callFrame) => {
        const script = this.#scripts.get(callFrame.location.scriptId);
        const frame = await script?.frameOf(callFrame);
        return script && frame && new Call(frame, callFrame, script, this.#channel);
      }),
    );
    const own = calls.filter((call) => call !== undefined);
    const [top] = paused.callFrames;
    if (!top) return this.#channel.post(METHODS.continue);

    if (paused.reason === "Break on start" && this.#keepsBreakOnStart)
      this.#awaited = { reason: "entry", motion: "into", steps: 0 };
    const exception = exceptionOf(paused);
    if (exception) this.#throwLimit.count(top.location, own[0]?.frame);
    const isWakeUp = this.#program.loading.isWakeUp(paused);
    const breakpoints = exception ? [] : await this.#spots.hitBy(paused, top, isWakeUp);
    const reason = exception
      ? (own.length > 0 || exception.uncaught) && "exception"
      : breakpoints.length > 0
        ? "breakpoint"
        : calls[0] && (this.#awaited?.reason ?? (!isWakeUp && this.#isDebuggerStatement(paused) && "breakpoint"));
    this.#isPauseStale = false;
    if (!reason) return this.#moveOn(own.length > 0);

    const thrown = exception && (await describeThrown(exception, paused, this.#channel, this.#name));
    const callAt = (frame: number): Call => own[frame] ?? noFrame();
    const halt: Halt = {
      thread: this.#name,
      reason,
      breakpoints,
      thrown,
      frames: own.map(({ frame }) => frame),
      locals: async (frame, mentioned) => callAt(frame).locals(mentioned),
      lookUp: async (frame, path) => callAt(frame).lookUp(path),
      evaluate: async (frame, expression) => callAt(frame).evaluate(expression),
      proceed: (motion) => this.#proceed(motion),
    };
    this.#awaited = undefined;
    this.#isHalted = true;
    this.#program.onHalt(halt);
  }

  /** V8 gives no reason for these, so it is the pause that nothing else explains. */
  #isDebuggerStatement({ reason, hitBreakpoints }: Paused): boolean {
    return reason === "other" && hitBreakpoints.length === 0 && !this.#isPauseStale;
  }

  /** Leaves a pause that is of no interest, keeping to a step that is under way. */
  #moveOn(hasOwnCaller: boolean): Promise<void> {
    const awaited = this.#awaited;
    if (awaited && awaited.steps++ < STEPS_TO_OWN_CODE) {
      // Stepping over is slower than stepping out, but does not leave a function whose first lines are unmapped.
      const isLost = hasOwnCaller && awaited.steps > STEPS_TO_OWN_CODE / 10;
      return this.#channel.post(METHODS[isLost ? "out" : awaited.motion === "into" ? "into" : "over"]);
    }
    this.#awaited = undefined;
    return this.#channel.post(METHODS.continue);
  }

  #proceed(motion: Motion): Promise<void> {
    this.#isHalted = false;
    this.#awaited = motion === "continue" ? undefined : { reason: "step", motion, steps: 0 };
    return this.#channel.post(METHODS[motion]);
  }

  #release(): void {
    if (this.#isHalted) this.#program.setup.onGone(this.#name);
    this.#isHalted = false;
  }

  #recover(error: unknown): Promise<void> {
    this.#note(error);
    return this.#channel.post(METHODS.continue);
  }

  #note(error: unknown): void {
    const hasEnded = error instanceof Failure && error.code === "not_found";
    if (!hasEnded) this.#program.notes.add(`The debugger lost track of ${this.#name}: ${messageOf(error)}`);
  }
}

function noFrame(): never {
  throw new Failure("not_found", "The program is not stopped in any of the project's own code.");
}
