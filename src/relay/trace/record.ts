import { readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { Outcome } from "../debug/probe/report.ts";
import { preloadInPython } from "../debug/python/agent.ts";
import { type Files, listAgentFiles } from "../debug/python/files.ts";
import { preloadInNode } from "../debug/v8/install-agent.ts";
import type { VisibleFiles } from "../debug/visible-files.ts";
import type { Command } from "../run/command.ts";
import type { Output } from "../run/output.ts";
import { ProcessTree, type WaitOptions, waitForEnd } from "../run/process-tree.ts";
import { createScratchFolder } from "../run/scratch-folder.ts";
import { BOUNDS, type Plan, TEST_CODE } from "./plan.ts";
import calls from "./python/calls.py";
import functions from "./python/functions.py";
import planReader from "./python/plan.py";
import recorder from "./python/recorder.py";
import snapshots from "./python/snapshots.py";
import start from "./python/start.py";
import units from "./python/units.py";
import { type Recording, readRecording } from "./recording.ts";
import { SITES_PER_LINE } from "./site.ts";

/** The build puts it beside the chunk that holds this module. */
const RECORDER = fileURLToPath(new URL("node-recorder.cjs", import.meta.url));
/** How long a program that is about to be killed gets to write what it recorded. */
const SAVE = { leastMs: 250, pollMs: 25, polls: 60 };

export interface RecordOptions extends Pick<Plan, "tests" | "recordsProcess">, WaitOptions {
  visibleFiles: VisibleFiles;
  command: Command;
  output: Output;
}

export interface RecordedRun {
  recording: Recording;
  outcome: Outcome;
}

/** Runs a command once, with a recorder in each Node and Python process that it starts. */
export async function record(options: RecordOptions): Promise<RecordedRun> {
  const { visibleFiles, command, tests, recordsProcess, output } = options;
  const { path: folder, remove } = await createScratchFolder();
  try {
    const plan: Plan = { root: visibleFiles.root.path, folder, tests, recordsProcess };
    const inNode = await preloadInNode(folder, command, buildPreload(plan));
    const inPython = await preloadInPython(folder, command, listPythonFiles(plan));
    const tree = await ProcessTree.startWithOutput(
      { ...command, env: { ...command.env, ...inPython, ...inNode } },
      output,
    );
    let outcome: Outcome;
    try {
      outcome = await waitForEnd(tree, options);
      if (outcome.status !== "exited" && !options.signal.aborted) await waitForSave(folder);
    } finally {
      await tree.kill();
    }
    return { outcome, recording: await readRecording(visibleFiles, folder) };
  } finally {
    await remove();
  }
}

function listPythonFiles(plan: Plan): Files {
  return listAgentFiles(
    { calls, functions, plan: planReader, recorder, snapshots, start, units },
    { ...plan, bounds: BOUNDS, testCode: TEST_CODE.source, sitesPerLine: SITES_PER_LINE },
  );
}

/** The recorder gets a realm of its own, whose globals and prototypes no test can change. */
function buildPreload(plan: Plan): string {
  return `const [vm, file, recorder] = [require("node:vm"), ${JSON.stringify(RECORDER)}, {}];
const code = require("node:fs").readFileSync(file, "utf8");
vm.compileFunction(code, ["require", "module"], { filename: "node:dejabug", parsingContext: vm.createContext() })(require, recorder);
recorder.exports.start(${JSON.stringify(plan)}, globalThis, file);
`;
}

/** Node's recorder writes by itself soon after the project's code has run. Python's writes when asked by this file. */
async function waitForSave(folder: string): Promise<void> {
  await writeFile(join(folder, "save"), "");
  await sleep(SAVE.leastMs);
  const isSaving = async (): Promise<boolean> => (await readdir(folder)).some((name) => name.startsWith("will-save-"));
  for (let poll = 0; poll < SAVE.polls && (await isSaving()); poll++) await sleep(SAVE.pollMs);
}
