import type { Root } from "../root.ts";
import { git, gitValue } from "./run.ts";

const MAX_COMMITS = 500;
/** Without these, a repository's config could make git run a program, or report on other paths. */
const NO_PROGRAMS = ["--no-show-signature", "--no-textconv", "--no-ext-diff"];
const NO_OTHER_PATHS = ["--no-renames", "--no-follow", "--relative"];

export interface CommittedChange {
  path: string;
  at: number;
  lines: number;
}

/** What each commit after `since` changed in these files. Undefined where there is no history. */
export async function listChangesSince(
  cwd: string,
  paths: string[],
  since: number,
): Promise<CommittedChange[] | undefined> {
  if (paths.length === 0) return [];
  const range = [`--max-age=${Math.floor(since / 1000)}`, `--max-count=${MAX_COMMITS}`, "HEAD"];
  // Commits that add a file are left out. Such a commit is often the squashed branch that holds the fix itself.
  const log = ["log", "-z", "--numstat", "--diff-filter=DMT", "--format=%ct", ...NO_PROGRAMS, ...NO_OTHER_PATHS];
  const { status, stdout } = await git(cwd, ["--literal-pathspecs", ...log, ...range, "--", ...paths]);
  if (status !== 0) return undefined;
  let at = 0;
  return stdout.split("\0").flatMap((field) => {
    if (/^\d+$/.test(field)) at = 1000 * Number(field);
    const [, added, deleted, path] = /^\n?(\d+)\t(\d+)\t(.+)$/s.exec(field) ?? [];
    return path ? { path, at, lines: Math.max(Number(added), Number(deleted)) } : [];
  });
}

const ENTRIES_READ = 50;
const OWN_WORK = /^(?:commit|commit \((?:amend|initial)\)|revert|cherry-pick):/;

/** Whether HEAD got from one commit to the other by anything but its owner's own commits: a switch, a pull, a reset. */
export async function hasHeadMoved(root: Root, from: string | undefined, to: string | undefined): Promise<boolean> {
  if (from === to || from === undefined) return false;
  const reflog = ["log", "-g", `-${ENTRIES_READ}`, "--no-show-signature", "--format=%H %gs", "HEAD"];
  const log = await gitValue(root.path, reflog);
  const lines = (log ?? "").split("\n");
  const entries = lines.map((line) => ({ commit: line.split(" ", 1)[0], action: line.replace(/^\S+ /, "") }));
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
