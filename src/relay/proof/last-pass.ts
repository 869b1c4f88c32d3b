import { ignoreFailure } from "../../core/failure.ts";
import { describeCommand } from "../grants/grants.ts";
import type { Root } from "../root.ts";
import type { Command } from "../run/command.ts";
import { NoteFolder, nameForCommand } from "./notes.ts";
import { Snapshot, takeSnapshot } from "./snapshot.ts";

/** Remembers that a command passed on this tree, or on the working tree as it is now. A bisection starts from there. */
export async function noteLastPass(root: Root, command: Command, tree?: Snapshot): Promise<void> {
  const passed = root.repository ? (tree ?? (await takeSnapshot(root).catch(ignoreFailure))) : undefined;
  if (passed) await openFolder().write(nameNote(root, command), passed).catch(ignoreFailure);
}

export function readLastPass(root: Root, command: Command): Snapshot | undefined {
  return openFolder().read(nameNote(root, command));
}

function nameNote(root: Root, command: Command): string {
  return nameForCommand(root, describeCommand(root, command));
}

function openFolder(): NoteFolder<Snapshot> {
  return new NoteFolder("last-pass", Snapshot);
}
