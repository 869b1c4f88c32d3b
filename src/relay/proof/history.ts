import { gitValue } from "../git/run.ts";
import type { Root } from "../root.ts";

const ENTRIES_READ = 50;
const OWN_WORK = /^(?:commit|commit \((?:amend|initial)\)|revert|cherry-pick):/;

/** Whether HEAD got from one commit to the other by anything but its owner's own commits: a switch, a pull, a reset. */
export async function hasHeadMoved(root: Root, from: string | undefined, to: string | undefined): Promise<boolean> {
  if (from === to || from === undefined) return false;
  const reflog = ["log", "-g", `-${ENTRIES_READ}`, "--no-show-signature", "--format=%H %gs", "HEAD"];
  const log = await gitValue(root.path, reflog);
  const entries = (log ?? "")
    .split("\n")
    .map((line) => ({ commit: line.split(" ", 1)[0], action: line.replace(/^\S+ /, "") }));
  const start = entries.findIndex(({ commit }) => commit === from);
  // A new branch, or a stash, leaves HEAD on the commit where it was.
  const isHarmless = (index: number): boolean =>
    OWN_WORK.test(entries[index]?.action ?? "") || entries[index]?.commit === entries[index + 1]?.commit;
  return start < 0 || !entries.slice(0, start).every((_, index) => isHarmless(index));
}

/** Stashing work can make its errors go away without fixing them. */
export async function hasStashedSince(root: Root, time: number): Promise<boolean> {
  if (!root.repository) return false;
  const seconds = await gitValue(root.path, ["log", "-1", "--no-show-signature", "--format=%ct", "refs/stash", "--"]);
  return Number(seconds) >= Math.floor(time / 1000);
}
