import { readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { Outcome } from "../debug/probe/report.ts";
import { preloadInPython } from "../debug/python/tracer.ts";
import { preloadInNode } from "../debug/v8/install-agent.ts";
import type { Root } from "../root.ts";
import type { Command } from "../run/command.ts";
import type { Output } from "../run/output.ts";
import { ProcessTree } from "../run/process-tree.ts";
import { scratchFolder } from "../run/scratch-folder.ts";
import type { Trigger } from "../run/trigger.ts";
import type { Plan } from "./plan.ts";
import { listRecorderFiles } from "./python/files.ts";
import { type Recording, readRecording } from "./recording.ts";

/** The build puts it beside the chunk that holds this module. */
const RECORDER = fileURLToPath(new URL("node-recorder.cjs", import.meta.url));
/** How long a program that is about to be killed gets to write what it recorded. */
const SAVE = { leastMs: 250, pollMs: 25, polls: 60 };

export interface Wanted extends Pick<Plan, "tests" | "recordsProcess"> {
  root: Root;
  command: Command;
  trigger: Trigger | undefined;
  timeoutMs: number;
  signal: AbortSignal;
  output: Output;
}

export interface RecordedRun {
  recording: Recording;
  outcome: Outcome;
  /** When the trigger's request was sent. */
  sentAt: number | undefined;
}

/** Runs a command once, with a recorder in each Node and Python process that it starts. */
export async function record(wanted: Wanted): Promise<RecordedRun> {
  const { root, command, tests, recordsProcess, output } = wanted;
  const { path: folder, remove } = await scratchFolder();
  try {
    const plan: Plan = { root: root.path, folder, tests, recordsProcess };
    const inNode = await preloadInNode(folder, command, writePreload(plan));
    const inPython = await preloadInPython(folder, command, listRecorderFiles(plan));
    const tree = await ProcessTree.start({ ...command, env: { ...command.env, ...inPython, ...inNode } });
    output.follow(tree.child.stdout);
    output.follow(tree.child.stderr);
    tree.child.stdin.end();
    const ran = await watch(tree, wanted, folder).finally(() => tree.kill());
    return { ...ran, recording: await readRecording(root, folder) };
  } finally {
    await remove();
  }
}

/** The recorder gets a realm of its own, whose globals and prototypes no test can change. */
function writePreload(plan: Plan): string {
  return `const [vm, file, recorder] = [require("node:vm"), ${JSON.stringify(RECORDER)}, {}];
const code = require("node:fs").readFileSync(file, "utf8");
vm.compileFunction(code, ["require", "module"], { filename: "node:dejabug", parsingContext: vm.createContext() })(require, recorder);
recorder.exports.start(${JSON.stringify(plan)}, globalThis, file);
`;
}

async function watch(
  tree: ProcessTree,
  { trigger, timeoutMs, signal }: Wanted,
  folder: string,
): Promise<Omit<RecordedRun, "recording">> {
  const over = new AbortController();
  const waiting = AbortSignal.any([signal, over.signal]);
  let sentAt: number | undefined;
  const answer = trigger?.tryFire(
    () => tree.pids(),
    waiting,
    () => {
      sentAt = Date.now();
    },
  );
  try {
    const outcome = await Promise.race<Outcome>([
      tree.ended.then((ending) => ({ status: "exited", ...ending })),
      sleep<Outcome>(timeoutMs, { status: "timed_out" }, { signal: waiting }).catch(() => ({ status: "stopped" })),
      ...(answer ? [answer.then((): Outcome => ({ status: "stopped" }))] : []),
    ]);
    over.abort();
    if (outcome.status !== "exited" && !signal.aborted) await letSave(folder);
    return { outcome: { ...outcome, trigger: await answer }, sentAt };
  } finally {
    over.abort();
  }
}

/** Node's recorder writes by itself soon after the project's code has run. Python's writes when asked by this file. */
async function letSave(folder: string): Promise<void> {
  await writeFile(join(folder, "save"), "");
  await sleep(SAVE.leastMs);
  const isSaving = async (): Promise<boolean> => (await readdir(folder)).some((name) => name.startsWith("will-save-"));
  for (let poll = 0; poll < SAVE.polls && (await isSaving()); poll++) await sleep(SAVE.pollMs);
}
