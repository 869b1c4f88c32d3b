import { besideConfig } from "../../client/config-path.ts";
import { isLocked } from "../../client/private-file.ts";
import { digest } from "../../core/digest.ts";
import type { Root } from "../root.ts";
import { listNotes, pathToNote } from "./note-folder.ts";

// Where proof keeps its files. The hook loads this after every command, so it imports no schemas.

export const WEEK_MS = 7 * 24 * 60 * 60 * 1000;

/**
 * `watched` has each command's failures since it last passed, and `passed` what that pass settled. `experiments` are
 * still to be run, the proofs in `queue` still to be sent, and `notices` still to be shown to the user.
 */
export type NoteKind = "watched" | "passed" | "experiments" | "queue" | "notices";

export function folderFor(kind: NoteKind): string {
  return besideConfig(kind);
}

/** `command` is as it would be typed at the root. */
export function nameForCommand(root: Root, command: string): string {
  return `${root.id}-${digest(command).slice(0, 32)}`;
}

/** A unique name. These names sort oldest first. */
export function nameForNow(root: Pick<Root, "id">): string {
  return `${root.id}-${Date.now()}-${process.pid}-${process.hrtime.bigint()}`;
}

/** Whether this command, or with none any command of the checkout, has failed since it last passed. */
export function hasOpenFailure(root: Root, command?: string): boolean {
  return listNotes(folderFor("watched"), command === undefined ? root.id : nameForCommand(root, command)).length > 0;
}

export function hasBacklog(root: Root): boolean {
  return (["experiments", "queue", "notices"] as const).some((kind) => listNotes(folderFor(kind), root.id).length > 0);
}

/** The names of a checkout's experiments that no process is running. */
export function listWaitingWork(root: Root): string[] {
  const folder = folderFor("experiments");
  return listNotes(folder, root.id).filter((name) => !isLocked(pathToNote(folder, name)));
}
