import { findAdapter } from "../debug/dap/index.ts";
import { activateVirtualenv } from "../debug/dap/virtualenv.ts";
import type { Root } from "../root.ts";
import type { Command } from "../run/command.ts";
import { Output } from "../run/output.ts";
import { ProcessTree, waitForEnd } from "../run/process-tree.ts";

export interface Execution {
  exitCode: number | undefined;
  /** It was killed, because it ran out of time or was abandoned. */
  wasStopped: boolean;
  output: Output;
  startedAt: number;
}

export interface RunLimits {
  timeoutMs: number;
  signal: AbortSignal;
}

/** Runs Python in the project's virtualenv, as the debugger does, so that both run the same program. */
export async function withVirtualenv(root: Root, command: Command): Promise<Command> {
  return (await findAdapter(command))?.language === "python" ? activateVirtualenv(root, command) : command;
}

/** Runs a command to its end, with no debugger. */
export async function execute(
  command: Command,
  limits: RunLimits,
  onStart?: (tree: ProcessTree) => void,
): Promise<Execution> {
  const [output, startedAt] = [new Output(), Date.now()];
  if (limits.signal.aborted) return { exitCode: undefined, wasStopped: true, output, startedAt };
  const tree = await ProcessTree.startWithOutput(command, output);
  onStart?.(tree);
  const { status, code } = await waitForEnd(tree, limits).finally(() => tree.kill());
  return { exitCode: code, wasStopped: status !== "exited", output, startedAt };
}
