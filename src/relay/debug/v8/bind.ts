import { stat } from "node:fs/promises";
import { join, posix } from "node:path";
import { Script as Compiled } from "node:vm";
import { getErrorMessage } from "../../../core/failure.ts";
import type { Root } from "../../root.ts";
import type { Breakpoint } from "../breakpoint.ts";
import { looksBuilt } from "../own-code.ts";
import type { Origin } from "./origins.ts";
import type { Program } from "./program.ts";
import type { Location } from "./protocol.ts";
import type { Script } from "./script.ts";

/**
 * Where a breakpoint belongs in this script, if anywhere. It also records on the breakpoint why it could not be bound.
 */
export async function findBreakpointLocations(
  breakpoint: Breakpoint,
  script: Script,
  { setup, notes, visibleFiles }: Program,
): Promise<Location[]> {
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
