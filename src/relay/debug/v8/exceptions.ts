import type { ExceptionMode, Frame, Thrown } from "../debuggee.ts";
import { CAPS } from "../probe/findings.ts";
import type { Channel } from "./channel.ts";
import { escapesModule } from "./escape.ts";
import { keyOf, type Location, type Paused } from "./protocol.ts";
import type { Script } from "./script.ts";
import { describeThrown, type Exception } from "./thrown.ts";

/** Which exceptions halt one thread. */
export class Exceptions {
  readonly #channel: Channel;
  readonly #thread: string;
  readonly #caveats: Set<string>;
  readonly #timesByPlace = new Map<string, number>();
  #total = 0;
  #mode: ExceptionMode = "none";
  #told: ExceptionMode = "none";

  constructor(channel: Channel, thread: string, caveats: Set<string>) {
    this.#channel = channel;
    this.#thread = thread;
    this.#caveats = caveats;
  }

  /** With `hasModules`, V8's word on what is caught cannot be taken, so it is asked for every exception. */
  async watch(mode: ExceptionMode, hasModules: boolean): Promise<void> {
    this.#mode = mode;
    const state = mode === "uncaught" && hasModules && this.#total < CAPS.throws ? "all" : mode;
    if (state === this.#told) return;
    this.#told = state;
    await this.#channel.post("Debugger.setPauseOnExceptions", { state });
  }

  /** Undefined for one that should not halt. `own` is the innermost own-code frame. */
  async judge(
    exception: Exception,
    paused: Paused,
    own: Frame | undefined,
    scripts: Script[],
  ): Promise<Thrown | undefined> {
    if (paused.callFrames[0]) this.#count(paused.callFrames[0].location, own);
    const halts =
      exception.uncaught || (own && (this.#mode === "all" || (await escapesModule(this.#channel, scripts))));
    return halts ? describeThrown(exception, paused, this.#channel, this.#thread) : undefined;
  }

  /** Keeps a thread that throws in a loop from pausing every time. */
  #count(location: Location, own: Frame | undefined): void {
    const times = (this.#timesByPlace.get(keyOf(location)) ?? 0) + 1;
    this.#timesByPlace.set(keyOf(location), times);
    if (times === CAPS.throwsPerPlace) {
      // V8 does not pause for an exception in a statement whose breakpoints are all false.
      void this.#channel.post("Debugger.setBreakpoint", { location, condition: "false" });
      if (own)
        this.#caveats.add(`${own.path}:${own.line} threw ${times} times, and its later throws were not watched.`);
    }
    if (++this.#total === CAPS.throws) {
      void this.watch("uncaught", false);
      this.#caveats.add(`After ${CAPS.throws} exceptions, only uncaught ones were watched.`);
    }
  }
}
