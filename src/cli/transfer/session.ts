import { createInterface } from "node:readline/promises";
import { loadAccount } from "../../client/account.ts";
import { RemoteTransfer } from "../../client/transfer.ts";
import { Failure } from "../../core/failure.ts";
import { openRoot, type Root } from "../../relay/root.ts";
import { oneLine } from "../terminal.ts";

export interface TransferSession {
  remote: RemoteTransfer;
  /** The workspace's name. */
  workspace: string;
  /** Undefined in the home folder, which is no project but is where people keep exports. */
  root: Root | undefined;
}

/** The workspace of the checkout that the command runs in. */
export async function openTransfer(folder: string | undefined): Promise<TransferSession> {
  const root = await openRoot(folder || undefined).catch((error: unknown) => {
    if (folder || !(error instanceof Failure && error.message.includes("home folder"))) throw error;
    return undefined;
  });
  const remote = new RemoteTransfer(await loadAccount([root?.path, root?.repository]));
  return { remote, workspace: await remote.workspace(), root };
}

/** Asks on standard error. Enter alone is no, since what others have read cannot be taken back. */
export async function askToProceed(plan: string, question: string): Promise<boolean> {
  console.error(oneLine(plan));
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D reject the question.
  const typed = await terminal.question(`${question} [y/N] `).catch(() => "");
  terminal.close();
  return /^y(?:es)?$/i.test(typed.trim());
}
