// Preloaded into every Node process and worker thread of a traced command, and loaded as a hook for ES modules.

import { isMainThread, parentPort } from "node:worker_threads";
import { isLauncherProcess } from "../../debug/v8/agent/settings.ts";
import type { Plan } from "../plan.ts";
import { exposeRecorder, hookCompilers, hookModuleLoader, transformLoaded } from "./hooks.ts";
import { Recorder } from "./recorder.ts";
import { watchTests } from "./tests/index.ts";

/**
 * The preload runs this bundle in a realm of its own, so that a test which deletes a global, freezes a prototype or
 * fakes the clock does not touch it. `global` is the program's, and `self` is this bundle's file.
 */
export function start(plan: Plan, global: typeof globalThis, self: string): void {
  const isLoaderThread = !isMainThread && !parentPort;
  if (isLoaderThread || isLauncherProcess()) return;
  const recorder = new Recorder(plan, global);
  exposeRecorder(global, recorder, global.Function.prototype);
  hookCompilers(plan, recorder);
  hookModuleLoader(plan, self);
  watchTests(recorder, global);
}

let loaderPlan: Plan | undefined;

export function initialize(plan: Plan): void {
  loaderPlan = plan;
}

export async function load(
  url: string,
  context: unknown,
  next: (url: string, context: unknown) => unknown,
): Promise<unknown> {
  const loaded = await next(url, context);
  return loaderPlan ? transformLoaded(loaderPlan, url, loaded) : loaded;
}
