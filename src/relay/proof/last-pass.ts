import { ignoreFailure } from "../../core/failure.ts";
import { describeCommand } from "../grants/grants.ts";
import type { Root } from "../root.ts";
import type { Command } from "../run/command.ts";
import { NoteFolder, nameForCommand } from "./notes.ts";
import { listWrittenSince, Snapshot, takeSnapshot } from "./snapshot.ts";

/** Remembers that a command passed on this tree. A bisection starts from there. */
export async function noteLastPass(root: Root, command: Command, tree: Snapshot): Promise<void> {
  if (tree.commit) await openFolder().write(nameNote(root, command), tree).catch(ignoreFailure);
}

/** For a run that has just passed. If files were edited while it ran, there is no telling which version passed. */
export async function notePassSince(root: Root, command: Command, startedAt: number): Promise<void> {
  const tree = root.repository && (await takeSnapshot(root).catch(ignoreFailure));
  if (!tree) return;
  const outputs = listWrittenSince(tree, startedAt);
  const isEdited = tree.files.some(([path, entry]) => (entry?.modifiedAt ?? 0) >= startedAt && !outputs.includes(path));
  if (!isEdited) await noteLastPass(root, command, tree);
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
