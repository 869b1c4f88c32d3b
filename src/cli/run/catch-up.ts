import { spawn } from "node:child_process";
import { isSea } from "node:sea";
import { ignoreFailure } from "../../core/failure.ts";
import { listWaitingWork } from "../../relay/proof/notes.ts";
import { ProofQueue, takeNotices } from "../../relay/proof/queue.ts";
import type { Root } from "../../relay/root.ts";
import type { AskMemory } from "./ask-memory.ts";

/** Sends the fixes that are queued, restarts experiments that were stopped, and tells what was learned meanwhile. */
export async function catchUp(root: Root, ask: AskMemory, tell: (lines: string[]) => void): Promise<void> {
  resumeExperiments(root);
  tell(await takeNotices(root));
  const queue = new ProofQueue(root);
  if (!queue.isEmpty) await ask((memory) => queue.drain(memory.account, tell)).catch(ignoreFailure);
}

export function resumeExperiments(root: Root): void {
  if (listWaitingWork(root).length > 0) startExperiments(root);
}

/** In a process of its own, so that the user's command does not wait for them. */
export function startExperiments(root: Root): void {
  // The hook's bundles do not know their own address, so the script is named as it was started.
  const script = isSea() ? [] : process.argv.slice(1, 2);
  spawn(process.execPath, [...script, "experiments", root.path], { detached: true, stdio: "ignore", windowsHide: true })
    .on("error", () => {})
    .unref();
}
