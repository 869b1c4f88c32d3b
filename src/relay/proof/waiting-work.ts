import * as z from "zod";
import type { Grants } from "../grants/grants.ts";
import type { Root } from "../root.ts";
import type { Command } from "../run/command.ts";
import { runsOnlyTests } from "../runners/index.ts";
import { Case, Pass } from "./cases.ts";
import { NoteFolder } from "./note-folder.ts";
import { folderFor, WEEK_MS } from "./notes.ts";
import { Recipient } from "./queue.ts";

/** Experiments that are still to be run. They stay on disk until their proofs are queued, so a restart loses none. */
export const WaitingWork = z.object({
  /** What to run, as it would be typed at the root. The grants are checked again before it runs. */
  command: z.string(),
  pass: Pass,
  cases: z.array(Case),
  recipient: Recipient.optional(),
});
export type WaitingWork = z.infer<typeof WaitingWork>;

export function openWorkFolder(): NoteFolder<WaitingWork> {
  return new NoteFolder(folderFor("experiments"), WaitingWork, WEEK_MS);
}

/**
 * The command, if it may be repeated with nobody watching. If nobody asked for a proof, `allow --all` covers only test
 * runs, because a deploy or a push can also fail and then pass.
 */
export async function findRepeatable(
  root: Root,
  grants: Grants,
  typed: string,
  { isClaimed }: Pick<Pass, "isClaimed">,
): Promise<Command | undefined> {
  const command = await grants.findGranted(typed);
  if (!command || isClaimed || (await runsOnlyTests(root, command))) return command;
  return grants.findGranted(typed, { isNamed: true });
}
