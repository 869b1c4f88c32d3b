import { lstat, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseJson, type Schema } from "../../core/json.ts";
import type { Outcome } from "../debug/probe/report.ts";
import { type Files, listAgentFiles, preloadInPython } from "../debug/python/agent.ts";
import { preloadInNode } from "../debug/v8/preload.ts";
import type { VisibleFiles } from "../debug/visible-files.ts";
import type { Command } from "../run/command.ts";
import type { Output } from "../run/output.ts";
import { ProcessTree, type WaitOptions, waitForEnd } from "../run/process-tree.ts";
import { createScratchFolder } from "../run/scratch-folder.ts";
import { FunctionRecord, PassedRecord, UnitRecord } from "./format.ts";
import { BOUNDS, type Plan, TEST_CODE } from "./plan.ts";
import calls from "./python/calls.py";
import functions from "./python/functions.py";
import planReader from "./python/plan.py";
import recorder from "./python/recorder.py";
import snapshots from "./python/snapshots.py";
import start from "./python/start.py";
import units from "./python/units.py";
import { SITES_PER_LINE } from "./site.ts";

/** How much of each kind of file is read. The rest of a larger run is left out. */
export const MAX_BYTES = { functions: 24_000_000, unit: 32_000_000, passed: 24_000_000 };

/** One of the project's functions. */
export interface Func extends Omit<FunctionRecord, "file"> {
  /** Root-relative. */
  path: string;
  /** It is in a test or a helper of one, or is a script's own statements. */
  isTest: boolean;
}

/** All that the recorders of one run wrote. */
export interface Recording {
  functions: Map<string, Func>;
  /** In the order in which they ended. */
  units: UnitRecord[];
  passed: PassedRecord[];
  isCut: boolean;
}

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
    const env = { ...command.env, ...inPython, ...inNode };
    const tree = await ProcessTree.startWithOutput({ ...command, env }, output);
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

async function readRecording(visibleFiles: VisibleFiles, folder: string): Promise<Recording> {
  const names = (await readdir(folder)).filter((name) => /\.jsonl?$/.test(name));
  const files = await Promise.all(names.map(async (name) => ({ name, stats: await lstat(join(folder, name)) })));
  let isCut = false;

  /** `isFirst` picks the files to read before the others. */
  const read = async <T>(
    kind: keyof typeof MAX_BYTES,
    schema: Schema<T>,
    isFirst: (name: string) => boolean = () => false,
  ): Promise<T[]> => {
    const chosen = files
      .filter(({ name, stats }) => name.startsWith(`${kind}-`) && stats.isFile())
      .sort((a, b) => Number(isFirst(b.name)) - Number(isFirst(a.name)) || a.stats.mtimeMs - b.stats.mtimeMs);
    const records: T[][] = [];
    let left = MAX_BYTES[kind];
    for (const { name, stats } of chosen) {
      isCut ||= stats.size > left;
      if (stats.size > left) continue;
      left -= stats.size;
      const lines = (await readFile(join(folder, name), "utf8")).split("\n");
      records.push(lines.flatMap((line) => parseJson(schema, line) ?? []));
    }
    return records.flat();
  };

  const units = await read("unit", UnitRecord, (name) => !name.endsWith("-0.json"));
  units.sort((a, b) => a.endedAt - b.endedAt);
  const beside = new Set(units.map(({ process }) => `passed-${process}.jsonl`));
  const passed = await read("passed", PassedRecord, (name) => beside.has(name));
  const functions = new Map<string, Func>();
  for (const { file, ...record } of await read("functions", FunctionRecord)) {
    const path = await visibleFiles.find(file);
    if (path) functions.set(record.key, { ...record, path, isTest: !record.key.startsWith("f") });
  }
  return { functions, units, passed, isCut };
}
