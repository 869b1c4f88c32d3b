import { delimiter, join } from "node:path";
import { detectLanguage } from "../../../core/errors/paths/file-kinds.ts";
import { singleQuote } from "../../../core/text/shell.ts";
import type { Root } from "../../root.ts";
import { buildEnvironment, type Command, findOnPath } from "../../run/command.ts";
import { createScratchFolder } from "../../run/scratch-folder.ts";
import { CAPS, type Findings, type Probe } from "../probe/findings.ts";
import { collectConditionCounts, TALLY_BYTES } from "./agent-output.ts";
import { collectEvents } from "./collect.ts";
import { type Files, listAgentFiles, PROBE_MODULES, writeFiles } from "./files.ts";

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
