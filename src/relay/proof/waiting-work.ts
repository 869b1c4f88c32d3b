import * as z from "zod";
import { isLocked } from "../../client/private-file.ts";
import type { Root } from "../root.ts";
import { Case, Pass } from "./cases.ts";
import { NoteFolder } from "./note-folder.ts";
import { folderFor, WEEK_MS } from "./notes.ts";

/** Experiments that are still to be run. They are on disk until their proofs are queued, so a stop loses none. */
export const Work = z.object({
  /** What to run, as it would be typed at the root. The grants are asked again when it is. */
  command: z.string(),
  pass: Pass,
  cases: z.array(Case),
});
export type Work = z.infer<typeof Work>;

export function openWorkFolder(): NoteFolder<Work> {
  return new NoteFolder(folderFor("experiments"), Work, WEEK_MS);
}

/** The names of a checkout's work that no process is doing. */
export function listWaitingWork(root: Root): string[] {
  const folder = openWorkFolder();
  return folder.list(root.id).filter((name) => !isLocked(folder.pathTo(name)));
}
