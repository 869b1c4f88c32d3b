import { stat } from "node:fs/promises";
import { join, posix } from "node:path";
import { Script as Compiled } from "node:vm";
import * as z from "zod";
import { getErrorMessage } from "../../../core/failure.ts";
import { parseJson } from "../../../core/json.ts";
import type { Root } from "../../root.ts";
import type { Breakpoint } from "../breakpoint.ts";
import { looksBuilt } from "../own-code.ts";
import type { Origin } from "./origins.ts";
import type { Program } from "./program.ts";
import { BreakpointSet, type Channel, formatLocation, type Location, type Paused } from "./protocol.ts";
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
      for (const location of await findLocations(breakpoint, script, this.#program)) {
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
      const set = await this.#channel.ask("Debugger.setBreakpoint", { location, condition }, BreakpointSet);
      placed.set(key, { id: set.breakpointId, breakpoints: sharing, condition });
    }
  }

  /** The breakpoints that a pause is at. With `isLate`, V8 may have stopped here before they were placed. */
  async findHit({ hitBreakpoints, callFrames: [top] }: Paused, isLate: boolean): Promise<Breakpoint[]> {
    if (!top) return [];
    const { location, callFrameId } = top;
    const native = this.#byScript.get(location.scriptId)?.get(formatLocation(location));
    const isHit = native && hitBreakpoints.includes(native.id);
    if (native?.condition && !isHit && isLate) {
      const request = { callFrameId, expression: native.condition, silent: true };
      await this.#channel.tell("Debugger.evaluateOnCallFrame", request);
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

/** Where a breakpoint belongs in this script, if anywhere. If it cannot be bound, the reason is recorded on it. */
async function findLocations(breakpoint: Breakpoint, script: Script, program: Program): Promise<Location[]> {
  const { setup, notes, visibleFiles } = program;
  const { covers, line, condition, function: definition, isAtReturn } = breakpoint.spec;
  const origin = await script.getOrigin();
  const source = origin.map?.paths.find(covers);
  const path = source ?? (origin.path && covers(origin.path) ? origin.path : undefined);
  if (!path) {
    if (!breakpoint.isLoaded) breakpoint.obstacle ??= explainMissingMap(origin, breakpoint);
    return [];
  }
  if (!(await visibleFiles.has(path))) return [];

  if (source && origin.path && (await isNewer(setup.root, source, origin.path))) {
    notes.add(`${source} has changed since ${origin.path} was built, so their lines may not agree.`);
  }
  breakpoint.isLoaded = true;
  breakpoint.obstacle = condition && checkConditionSyntax(condition);
  if (breakpoint.obstacle) return [];
  if (definition) {
    const stops = await script.findFunctionStops(definition, path, source !== undefined);
    if (!stops) {
      if (breakpoint.boundLine === undefined)
        breakpoint.obstacle = `${definition.names.at(-1)} is not a function in the code that ran. Probe a line of it.`;
      return [];
    }
    breakpoint.boundLine = line;
    breakpoint.isRepeated = stops.isEntryRepeated;
    breakpoint.isAlsoReturn = stops.isEntryReturn;
    return isAtReturn ? stops.returns : [stops.entry];
  }
  const stop = await script.findLineStop(path, line, source !== undefined);
  breakpoint.boundLine = stop?.line ?? breakpoint.boundLine;
  if (breakpoint.boundLine === undefined)
    breakpoint.obstacle = `${path} has no code to stop at on or just after line ${line}.`;
  return stop ? [stop.location] : [];
}

function explainMissingMap({ path, map, mapProblem }: Origin, { spec }: Breakpoint): string | undefined {
  if (!path || (spec.file && !/\.(?:[cm]?[jt]sx?|vue|svelte|astro|coffee)$/.test(spec.file))) return undefined;
  if (map && map.paths.length < 2) return undefined;
  if (map)
    return `${spec.label} was not loaded, or the source map of ${path} leaves it out, as a minifier can when it inlines.`;
  const { name, ext } = posix.parse(spec.file ?? "");
  const isItsBuild = posix.parse(path).name === name && posix.extname(path) !== ext;
  if (!isItsBuild && !mapProblem && !looksBuilt(path)) return undefined;
  const remedy = mapProblem ?? "Build it with one, or use its own lines.";
  return `${spec.label} was not loaded. ${path} was, with no source map to lead back. ${remedy}`;
}

/** V8 takes a condition that does not parse for a false one, and says nothing. */
function checkConditionSyntax(condition: string): string | undefined {
  try {
    new Compiled(`(${condition}\n)`);
    return undefined;
  } catch (error) {
    return `Its condition is not a JavaScript expression: ${getErrorMessage(error)}.`;
  }
}

async function isNewer(root: Root, source: string, built: string): Promise<boolean> {
  const [a, b] = await Promise.all([source, built].map((path) => stat(join(root.path, path)).catch(() => undefined)));
  return a !== undefined && b !== undefined && a.mtimeMs > b.mtimeMs;
}
