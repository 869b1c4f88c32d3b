import * as z from "zod";
import { parseJson } from "../../../core/json.ts";
import type { Breakpoint } from "../breakpoint.ts";
import { findBreakpointLocations } from "./bind.ts";
import type { Channel } from "./channel.ts";
import type { Program } from "./program.ts";
import { BreakpointSet, formatLocation, type Location, type Paused } from "./protocol.ts";
import type { Script } from "./script.ts";

/** A function that V8 adds to the program's globals. Calling it sends us an event. */
const REPORT = "__dejabugCondition";
const Report = z.tuple([z.string(), z.union([z.boolean(), z.string()])]);

/** One of V8's breakpoints. It allows only one at a place, so several of ours may share it. */
interface V8Breakpoint {
  id: string;
  breakpoints: Breakpoint[];
  condition: string;
}

/** Where one thread's breakpoints are placed. V8 tests their conditions, so a false one costs no pause. */
export class ThreadBreakpoints {
  readonly #channel: Channel;
  readonly #program: Program;
  readonly #byScript = new Map<string, Map<string, V8Breakpoint>>();
  readonly #conditional = new Map<string, Breakpoint>();
  readonly #met = new Set<Breakpoint>();
  #reporting: Promise<unknown> | undefined;

  constructor(channel: Channel, program: Program) {
    this.#program = program;
    this.#channel = channel;
    channel.on("Runtime.bindingCalled", z.object({ name: z.literal(REPORT), payload: z.string() }), ({ payload }) => {
      const [id = "", outcome = false] = parseJson(Report, payload) ?? [];
      const breakpoint = this.#conditional.get(id);
      if (breakpoint?.countCondition(outcome)) this.#met.add(breakpoint);
    });
  }

  /** Makes `breakpoints` the ones that this script has. Those that it has already are left in place meanwhile. */
  async place(script: Script, breakpoints: Breakpoint[]): Promise<void> {
    const wanted = new Map<string, { location: Location; breakpoints: Breakpoint[] }>();
    for (const breakpoint of breakpoints) {
      for (const location of await findBreakpointLocations(breakpoint, script, this.#program)) {
        const sharing = wanted.get(formatLocation(location))?.breakpoints ?? [];
        wanted.set(formatLocation(location), { location, breakpoints: [...sharing, breakpoint] });
      }
    }

    const placed = this.#byScript.get(script.id) ?? new Map<string, V8Breakpoint>();
    this.#byScript.set(script.id, placed);
    for (const [key, spot] of placed) {
      if (joinIds(spot.breakpoints) === joinIds(wanted.get(key)?.breakpoints ?? [])) continue;
      await this.#channel.tell("Debugger.removeBreakpoint", { breakpointId: spot.id });
      placed.delete(key);
    }
    for (const [key, { location, breakpoints: sharing }] of wanted) {
      if (placed.has(key)) continue;
      const condition = await this.#buildCondition(sharing, script, location);
      const { breakpointId } = await this.#channel.ask(
        "Debugger.setBreakpoint",
        { location, condition },
        BreakpointSet,
      );
      placed.set(key, { id: breakpointId, breakpoints: sharing, condition });
    }
  }

  /** The breakpoints that a pause is at. With `isLate`, V8 may have stopped here before they were placed. */
  async findHit({ hitBreakpoints, callFrames: [top] }: Paused, isLate: boolean): Promise<Breakpoint[]> {
    if (!top) return [];
    const { location, callFrameId } = top;
    const native = this.#byScript.get(location.scriptId)?.get(formatLocation(location));
    const isHit = native && hitBreakpoints.includes(native.id);
    if (native?.condition && !isHit && isLate) {
      await this.#channel.tell("Debugger.evaluateOnCallFrame", {
        callFrameId,
        expression: native.condition,
        silent: true,
      });
    }
    const here = isHit || isLate ? (native?.breakpoints ?? []) : [];
    const hit = here.filter((breakpoint) => !breakpoint.spec.condition || this.#met.has(breakpoint));
    this.#met.clear();
    return hit;
  }

  async #buildCondition(breakpoints: Breakpoint[], script: Script, location: Location): Promise<string> {
    if (!breakpoints.some(({ spec }) => spec.condition)) return "";
    // Without Runtime enabled, a context made later (as Jest makes) would lack the function.
    this.#reporting ??= Promise.all([
      this.#channel.tell("Runtime.enable"),
      this.#channel.tell("Runtime.addBinding", { name: REPORT }),
    ]);
    await this.#reporting;

    const tests = breakpoints.map(async (breakpoint) => {
      const { id, condition } = breakpoint.spec;
      if (!condition) return "true";
      this.#conditional.set(id, breakpoint);
      const outcome = `(() => { try { return !!(${await script.translate(condition, location)}\n) } catch (e) { return "" + e } })()`;
      return `(o => (${REPORT}(JSON.stringify([${JSON.stringify(id)}, o])), o === true))(${outcome})`;
    });
    return `[${await Promise.all(tests)}].includes(true)`;
  }
}

function joinIds(breakpoints: Breakpoint[]): string {
  return breakpoints.map(({ spec }) => spec.id).join();
}
