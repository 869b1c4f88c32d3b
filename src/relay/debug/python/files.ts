// The Python that runs inside users' programs and debuggers. The build bundles it as text, and each run writes it out.

import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { CAPTURE } from "../../../core/debug/value.ts";
import binding from "./agent/binding.py";
import bytecode from "./agent/bytecode.py";
import currentTest from "./agent/current_test.py";
import eventLog from "./agent/event_log.py";
import limits from "./agent/limits.py";
import monitoring from "./agent/monitoring.py";
import ownCode from "./agent/own_code.py";
import plan from "./agent/plan.py";
import probes from "./agent/probes.py";
import scalars from "./agent/scalars.py";
import scopes from "./agent/scopes.py";
import settrace from "./agent/settrace.py";
import shapes from "./agent/shapes.py";
import sitecustomize from "./agent/sitecustomize.py";
import start from "./agent/start.py";
import staticAccess from "./agent/static.py";
import tally from "./agent/tally.py";
import tests from "./agent/tests.py";
import threads from "./agent/threads.py";
import throws from "./agent/throws.py";
import values from "./agent/values.py";

/** Each text by its relative path. */
export type Files = Record<string, string>;

export const PROBE_MODULES = {
  binding,
  bytecode,
  current_test: currentTest,
  event_log: eventLog,
  monitoring,
  plan,
  probes,
  scopes,
  settrace,
  start,
  tally,
  throws,
};

/** `modules` holds each source by its module's name. */
function placeModules(folder: string, modules: Record<string, string>): Files {
  return Object.fromEntries(Object.entries(modules).map(([name, text]) => [`${folder}/${name}.py`, text]));
}

/** The modules that read values. Probes, traces and stepping share them, so a value looks the same in each. */
export function listValueReaderFiles(folder: string): Files {
  const modules = placeModules(folder, { limits, scalars, shapes, static: staticAccess, values });
  return { ...modules, [`${folder}/limits.json`]: JSON.stringify(CAPTURE) };
}

/**
 * What goes on PYTHONPATH for probes or for a trace. `modules` must have a `start` and a `plan`. They are put in a
 * package, so that their names cannot clash with the project's.
 */
export function listAgentFiles(modules: Record<string, string>, runPlan: object): Files {
  return {
    "sitecustomize.py": sitecustomize,
    "plan.json": JSON.stringify(runPlan),
    ...placeModules("_dejabug", { __init__: "", own_code: ownCode, tests, threads, ...modules }),
    ...listValueReaderFiles("_dejabug"),
  };
}

export async function writeFiles(folder: string, files: Files, mode?: number): Promise<void> {
  await Promise.all(
    Object.entries(files).map(async ([name, text]) => {
      const path = join(folder, name);
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, text, { mode });
    }),
  );
}
