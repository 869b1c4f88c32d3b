import { mkdir, writeFile } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import { CAPTURE } from "../../../core/debug/value.ts";
import { detectLanguage } from "../../../core/errors/paths/file-kinds.ts";
import { singleQuote } from "../../../core/text/shell.ts";
import type { Root } from "../../root.ts";
import { buildEnvironment, type Command, findOnPath } from "../../run/command.ts";
import { createScratchFolder } from "../../run/scratch-folder.ts";
import { CAPS, type Findings, type Probe } from "../probe/findings.ts";
import binding from "./agent/binding.py";
import bytecode from "./agent/bytecode.py";
import currentTest from "./agent/current_test.py";
import eventLog from "./agent/event_log.py";
import limits from "./agent/limits.py";
import monitoring from "./agent/monitoring.py";
import ownCode from "./agent/own_code.py";
import plan from "./agent/plan.py";
import probes from "./agent/probes.py";
import scopes from "./agent/scopes.py";
import settrace from "./agent/settrace.py";
import shapes from "./agent/shapes.py";
import sitecustomize from "./agent/sitecustomize.py";
import start from "./agent/start.py";
import staticAccess from "./agent/static.py";
import tests from "./agent/tests.py";
import threads from "./agent/threads.py";
import throws from "./agent/throws.py";
import values from "./agent/values.py";
import { collectConditionCounts, collectEvents, TALLY_BYTES } from "./collect.ts";

/** Python sources by their relative paths. The build bundles them as text, and each run writes them out. */
export type Files = Record<string, string>;

const PROBE_MODULES = {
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
  throws,
};

/** Probes every Python process under a command, through a `sitecustomize` that each imports as it starts. */
export interface PythonAgent {
  /** Added to the command's. */
  env: Record<string, string>;
  /** Called once, after the run has ended or been killed. */
  collect(findings: Findings): Promise<void>;
  remove(): Promise<void>;
}

const SHIMMED = ["python", "python3", "pytest"];

export async function preparePythonAgent(root: Root, command: Command, probes: Probe[]): Promise<PythonAgent> {
  const inPython = probes.filter(({ breakpoint }) => detectLanguage(breakpoint.spec.file ?? "") === "python");
  const { path: folder, remove } = await createScratchFolder();
  const files = listAgentFiles(PROBE_MODULES, buildPlan(root, inPython));
  const env = await preloadInPython(folder, command, files).catch(async (error: unknown) => {
    await remove();
    throw error;
  });

  return {
    env,
    async collect(findings: Findings): Promise<void> {
      await collectEvents(folder, root, inPython, findings);
      await collectConditionCounts(folder, inPython);
    },
    remove,
  };
}

/** The variables that make every Python under a command import the `sitecustomize.py` among `files`. */
export async function preloadInPython(folder: string, command: Command, files: Files): Promise<Record<string, string>> {
  await writeFiles(folder, files);
  const shims = await installShims(command, folder);
  // An empty entry would stand for the working folder.
  return { ...shims, PYTHONPATH: [folder, buildEnvironment(command).PYTHONPATH].filter(Boolean).join(delimiter) };
}

/** Python reads the plan as a literal, so it may hold no booleans or nulls. */
function buildPlan(root: Root, probes: Probe[]): object {
  return {
    root: root.path,
    caps: CAPS,
    tallyBytes: TALLY_BYTES,
    probes: probes.map(({ breakpoint: { spec }, expressions }) => ({
      path: join(root.path, spec.file ?? ""),
      line: spec.line,
      function: spec.function?.names.at(-1) ?? "",
      condition: spec.condition ?? "",
      expressions,
    })),
  };
}

/**
 * Writes executables, and gives the variables that put them on PATH. A script such as `PYTHONPATH=src pytest` replaces
 * the path that leads to the agent, and they put it back.
 */
async function installShims(command: Command, folder: string): Promise<Record<string, string>> {
  // Only those that exist, since a script may choose between them with `command -v`.
  const names = SHIMMED.filter((name) => findOnPath(name, command).length > 0);
  if (process.platform === "win32" || SHIMMED.includes(command.argv[0]) || names.length === 0) return {};
  await writeFiles(folder, Object.fromEntries(names.map((name) => [`bin/${name}`, buildShim(name, folder)])), 0o700);
  return { PATH: join(folder, "bin") + delimiter + buildEnvironment(command).PATH };
}

/** The shim removes itself from PATH. pyenv's shim also runs the next program of its name, so the two would loop. */
function buildShim(name: string, folder: string): string {
  const tracer = singleQuote(folder);
  return `#!/bin/sh
case $PYTHONPATH: in ${tracer}:*) ;; *) export PYTHONPATH=${tracer}"\${PYTHONPATH:+:$PYTHONPATH}" ;; esac
PATH=$(
  rest=$PATH:
  while [ -n "$rest" ]; do
    [ "\${rest%%:*}/${name}" -ef "$0" ] || printf %s: "\${rest%%:*}"
    rest=\${rest#*:}
  done
)
PATH=\${PATH%:}
exec ${name} "$@"
`;
}

/** `modules` holds each source by its module's name. */
function placeModules(folder: string, modules: Record<string, string>): Files {
  return Object.fromEntries(Object.entries(modules).map(([name, text]) => [`${folder}/${name}.py`, text]));
}

/** The modules that read values. Probes, traces and stepping share them, so a value looks the same in each. */
export function listValueReaderFiles(folder: string): Files {
  const modules = placeModules(folder, { limits, shapes, static: staticAccess, values });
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
