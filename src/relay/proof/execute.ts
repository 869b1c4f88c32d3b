import { setTimeout as sleep } from "node:timers/promises";
import { adapterFor } from "../debug/dap/index.ts";
import { inVirtualenv } from "../debug/dap/virtualenv.ts";
import type { Root } from "../root.ts";
import type { Command } from "../run/command.ts";
import { Output } from "../run/output.ts";
import { ProcessTree } from "../run/process-tree.ts";

export interface Execution {
  exitCode: number | undefined;
  /** It was killed, for running out of time or being abandoned. */
  wasStopped: boolean;
  output: Output;
  startedAt: number;
}

export interface Patience {
  timeoutMs: number;
  signal: AbortSignal;
}

/** With the project's virtualenv for Python, as under the debugger, so that both run the same program. */
export async function asDebugged(root: Root, command: Command): Promise<Command> {
  return (await adapterFor(command))?.language === "python" ? inVirtualenv(root, command) : command;
}

/** Runs a command to its end, with no debugger. */
export async function execute(
  command: Command,
  { timeoutMs, signal }: Patience,
  onStart?: (tree: ProcessTree) => void,
): Promise<Execution> {
  const [output, startedAt, over] = [new Output(), Date.now(), new AbortController()];
  if (signal.aborted) return { exitCode: undefined, wasStopped: true, output, startedAt };
  const tree = await ProcessTree.start(command);
  output.follow(tree.child.stdout);
  output.follow(tree.child.stderr);
  tree.child.stdin.end();
  onStart?.(tree);

  const stop = (): void => over.abort();
  signal.addEventListener("abort", stop);
  if (signal.aborted) stop();
  const ending = await Promise.race([
    tree.ended,
    sleep(timeoutMs, undefined, { signal: over.signal }).catch(() => undefined),
  ]);
  signal.removeEventListener("abort", stop);
  stop();
  await tree.kill();
  return { exitCode: ending?.code, wasStopped: !ending, output, startedAt };
}
