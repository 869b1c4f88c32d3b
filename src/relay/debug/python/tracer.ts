import { delimiter, join } from "node:path";
import { languageOfFile } from "../../../core/errors/paths/file-kinds.ts";
import type { Root } from "../../root.ts";
import { type Command, environmentOf } from "../../run/command.ts";
import { scratchFolder } from "../../run/scratch-folder.ts";
import { CAPS, type Findings, type Probe } from "../probe/findings.ts";
import { AGENT_FILES } from "./agent-files.ts";
import { collectEvents } from "./collect.ts";
import { shimsFor } from "./shims.ts";
import { collectTallies, TALLY_BYTES } from "./tallies.ts";
import { writeFiles } from "./write-files.ts";

/** Probes every Python process under a command, through a `sitecustomize` that each imports as it starts. */
export interface Tracer {
  /** Added to the command's. */
  env: Record<string, string>;
  /** Called once, after the run has ended or been killed. */
  collect(findings: Findings): Promise<void>;
  remove(): Promise<void>;
}

export async function prepareTracer(root: Root, command: Command, probes: Probe[]): Promise<Tracer> {
  const inPython = probes.filter(({ breakpoint }) => languageOfFile(breakpoint.spec.file ?? "") === "python");
  const { path: folder, remove } = await scratchFolder();
  const files = { ...AGENT_FILES, "plan.json": planOf(root, inPython) };
  const env = await preloadInPython(folder, command, files).catch(async (error: unknown) => {
    await remove();
    throw error;
  });

  return {
    env,
    async collect(findings: Findings): Promise<void> {
      await collectEvents(folder, root, inPython, findings);
      await collectTallies(folder, inPython);
    },
    remove,
  };
}

/** The variables that make every Python under a command import the `sitecustomize.py` among `files`. */
export async function preloadInPython(
  folder: string,
  command: Command,
  files: Record<string, string>,
): Promise<Record<string, string>> {
  const shims = shimsFor(command, folder);
  await writeFiles(folder, files);
  await writeFiles(folder, shims.files, 0o700);
  // An empty entry would stand for the working folder.
  return { ...shims.env, PYTHONPATH: [folder, environmentOf(command).PYTHONPATH].filter(Boolean).join(delimiter) };
}

/** Python reads it as a literal, so it may hold no booleans or nulls. */
function planOf(root: Root, probes: Probe[]): string {
  return JSON.stringify({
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
  });
}
