import { posix } from "node:path";
import { Script as Compiled } from "node:vm";
import * as z from "zod";
import { messageOf } from "../../../core/failure.ts";
import { parseJson } from "../../../core/json.ts";
import type { Breakpoint } from "../breakpoint.ts";
import type { Channel } from "./channel.ts";
import type { Origin } from "./origins.ts";
import { keyOf, type Location, type Paused } from "./protocol.ts";
import type { Script } from "./script.ts";

/** A function that V8 adds to the program's globals. Calling it sends us an event. */
const REPORT = "__dejabugCondition";
const Report = z.tuple([z.string(), z.union([z.boolean(), z.string()])]);
const BreakpointSet = z.object({ breakpointId: z.string() });
const LOOKS_BUILT =
  /(?:^|\/)(?:dist|build|out|\.next|\.output)\/|[.-](?:min|bundle)\.[cm]?js$|(?:^|\/)bundle\.[cm]?js$/;

/** One of V8's breakpoints. It allows only one at a place, so several of ours may share it. */
interface Spot {
  id: string;
  breakpoints: Breakpoint[];
  condition: string;
}

/** Where one thread's breakpoints are placed. V8 tests their conditions, so a false one costs no pause. */
export class Spots {
  readonly #channel: Channel;
  readonly #byScript = new Map<string, Map<string, Spot>>();
  readonly #conditional = new Map<string, Breakpoint>();
  readonly #met = new Set<Breakpoint>();
  #reporting: Promise<unknown> | undefined;

  constructor(channel: Channel) {
    this.#channel = channel;
    channel.on("Runtime.bindingCalled", z.object({ name: z.literal(REPORT), payload: z.string() }), ({ payload }) => {
      const [id = "", outcome] = parseJson(Report, payload) ?? [];
      const breakpoint = this.#conditional.get(id);
      if (!breakpoint) return;
      if (outcome === true) this.#met.add(breakpoint);
      else if (outcome === false) breakpoint.timesFalse++;
      else breakpoint.conditionThrew(outcome ?? "");
    });
  }

  /** Makes `breakpoints` the ones that this script has. Those that it has already are left in place meanwhile. */
  async place(script: Script, breakpoints: Breakpoint[]): Promise<void> {
    const wanted = new Map<string, { location: Location; breakpoints: Breakpoint[] }>();
    for (const breakpoint of breakpoints) {
      const location = await locate(script, breakpoint);
      if (!location) continue;
      const sharing = wanted.get(keyOf(location))?.breakpoints ?? [];
      wanted.set(keyOf(location), { location, breakpoints: [...sharing, breakpoint] });
    }

    const spots = this.#byScript.get(script.id) ?? new Map<string, Spot>();
    this.#byScript.set(script.id, spots);
    for (const [key, spot] of spots) {
      if (idsOf(spot.breakpoints) === idsOf(wanted.get(key)?.breakpoints ?? [])) continue;
      await this.#channel.tell("Debugger.removeBreakpoint", { breakpointId: spot.id });
      spots.delete(key);
    }
    for (const [key, { location, breakpoints: sharing }] of wanted) {
      if (spots.has(key)) continue;
      const condition = await this.#conditionFor(sharing, script, location);
      const { breakpointId } = await this.#channel.ask(
        "Debugger.setBreakpoint",
        { location, condition },
        BreakpointSet,
      );
      spots.set(key, { id: breakpointId, breakpoints: sharing, condition });
    }
  }

  /** The breakpoints that a pause is at. With `isLate`, V8 may have stopped here before they were placed. */
  async hitBy({ hitBreakpoints, callFrames: [top] }: Paused, isLate: boolean): Promise<Breakpoint[]> {
    if (!top) return [];
    const { location, callFrameId } = top;
    const spot = this.#byScript.get(location.scriptId)?.get(keyOf(location));
    const isHit = spot && hitBreakpoints.includes(spot.id);
    if (spot?.condition && !isHit && isLate) {
      await this.#channel.tell("Debugger.evaluateOnCallFrame", {
        callFrameId,
        expression: spot.condition,
        silent: true,
      });
    }
    const here = isHit || isLate ? (spot?.breakpoints ?? []) : [];
    const hit = here.filter((breakpoint) => !breakpoint.spec.condition || this.#met.has(breakpoint));
    this.#met.clear();
    return hit;
  }

  async #conditionFor(breakpoints: Breakpoint[], script: Script, location: Location): Promise<string> {
    if (!breakpoints.some(({ spec }) => spec.condition)) return "";
    // Without Runtime enabled, a context made later (as Jest makes) would lack the function.
    this.#reporting ??= Promise.all([
      this.#channel.tell("Runtime.enable"),
      this.#channel.tell("Runtime.addBinding", { name: REPORT }),
    ]);
    await this.#reporting;

    const names = await script.names();
    const tests = breakpoints.map((breakpoint) => {
      const { id, condition } = breakpoint.spec;
      if (!condition) return "true";
      this.#conditional.set(id, breakpoint);
      const outcome = `(() => { try { return !!(${names?.translate(condition, location) ?? condition}\n) } catch (e) { return "" + e } })()`;
      return `(o => (${REPORT}(JSON.stringify([${JSON.stringify(id)}, o])), o === true))(${outcome})`;
    });
    return `[${tests}].includes(true)`;
  }
}

/** Where a breakpoint belongs in this script, if anywhere. Its tally learns what was found. */
async function locate(script: Script, breakpoint: Breakpoint): Promise<Location | undefined> {
  const { covers, line, condition } = breakpoint.spec;
  const origin = await script.origin();
  const source = origin.map?.paths.find(covers);
  const path = source ?? (origin.path && covers(origin.path) ? origin.path : undefined);
  if (!path) {
    if (!breakpoint.isLoaded) breakpoint.obstacle ??= missingMap(origin, breakpoint);
    return undefined;
  }

  breakpoint.isLoaded = true;
  breakpoint.obstacle = condition && syntaxProblem(condition);
  if (breakpoint.obstacle) return undefined;
  const stop = await script.stopOn(path, line, source !== undefined);
  breakpoint.boundLine = stop?.line ?? breakpoint.boundLine;
  if (breakpoint.boundLine === undefined)
    breakpoint.obstacle = `${path} has no code to stop at on or just after line ${line}.`;
  return stop?.location;
}

function missingMap({ path, map, mapProblem }: Origin, { spec }: Breakpoint): string | undefined {
  if (!path || map || (spec.file && !/\.(?:[cm]?[jt]sx?|vue|svelte|astro|coffee)$/.test(spec.file))) return undefined;
  const { name, ext } = posix.parse(spec.file ?? "");
  const isItsBuild = posix.parse(path).name === name && posix.extname(path) !== ext;
  if (!isItsBuild && !mapProblem && !LOOKS_BUILT.test(path)) return undefined;
  const remedy = mapProblem ?? "Build it with one, or use its own lines.";
  return `${spec.label} was not loaded. ${path} was, with no source map to lead back. ${remedy}`;
}

/** V8 takes a condition that does not parse for a false one, and says nothing. */
function syntaxProblem(condition: string): string | undefined {
  try {
    new Compiled(`(${condition}\n)`);
    return undefined;
  } catch (error) {
    return `Its condition is not a JavaScript expression: ${messageOf(error)}.`;
  }
}

function idsOf(breakpoints: Breakpoint[]): string {
  return breakpoints.map(({ spec }) => spec.id).join();
}
