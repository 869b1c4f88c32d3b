// Preloaded into every Node process and worker thread of a traced command, and loaded as a hook for ES modules.

import { Buffer } from "node:buffer";
import type { LoadHook } from "node:module";
import { isMainThread, parentPort } from "node:worker_threads";
import { onlyLaunches } from "../../debug/v8/agent/launchers.ts";
import type { Plan } from "../plan.ts";
import { exposeRecorder, hookCompilers, hookModuleLoader } from "./compile-hooks.ts";
import { Recorder } from "./recorder.ts";
import { watchTests } from "./tests/index.ts";
import { transform } from "./transform.ts";

/**
 * The preload runs this bundle in a realm of its own, so that a test which deletes a global, freezes a prototype or
 * fakes the clock does not touch it. `global` is the program's, and `self` is this bundle's file.
 */
export function start(plan: Plan, global: typeof globalThis, self: string): void {
  const isLoaderThread = !isMainThread && !parentPort;
  if (isLoaderThread || onlyLaunches()) return;
  const recorder = new Recorder(plan, global);
  exposeRecorder(global, recorder, global.Function.prototype);
  hookCompilers(plan, recorder);
  hookModuleLoader(plan, self, global.process.argv[1] ?? "");
  watchTests(recorder, global);
}

let loaderPlan: Plan | undefined;

export function initialize(plan: Plan): void {
  loaderPlan = plan;
}

export const load: LoadHook = async (url, context, next) => {
  const loaded = await next(url, context);
  const { format, source } = loaded;
  if (!loaderPlan || !source || (format !== "module" && format !== "commonjs")) return loaded;
  const code =
    typeof source === "string"
      ? source
      : Buffer.from(new Uint8Array(source instanceof ArrayBuffer ? source : source.buffer)).toString();
  return { ...loaded, source: transform(loaderPlan, code, url) };
};
