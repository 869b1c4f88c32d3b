import type { Frame } from "../debuggee.ts";
import { CAPS } from "../probe/findings.ts";
import type { Channel } from "./channel.ts";
import { keyOf, type Location } from "./protocol.ts";

/** Keeps a thread that throws in a loop from pausing every time. */
export class ThrowLimit {
  readonly #channel: Channel;
  readonly #caveats: Set<string>;
  readonly #byPlace = new Map<string, number>();
  #total = 0;

  constructor(channel: Channel, caveats: Set<string>) {
    this.#channel = channel;
    this.#caveats = caveats;
  }

  count(location: Location, own: Frame | undefined): void {
    const times = (this.#byPlace.get(keyOf(location)) ?? 0) + 1;
    this.#byPlace.set(keyOf(location), times);
    if (times === CAPS.throwsPerPlace) {
      // V8 does not pause for an exception in a statement whose breakpoints are all false.
      void this.#channel.post("Debugger.setBreakpoint", { location, condition: "false" });
      if (own)
        this.#caveats.add(`${own.path}:${own.line} threw ${times} times, and its later throws were not watched.`);
    }
    if (++this.#total === CAPS.throws) {
      void this.#channel.post("Debugger.setPauseOnExceptions", { state: "uncaught" });
      this.#caveats.add(`After ${CAPS.throws} exceptions, only uncaught ones were watched.`);
    }
  }
}
