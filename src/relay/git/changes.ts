import { git } from "./run.ts";

const MAX_COMMITS = 500;
/** Without these, a repository's config could make git run a program, or report on other paths. */
const SAFE_LOG_FLAGS = [
  "--no-show-signature",
  "--no-textconv",
  "--no-ext-diff",
  "--no-renames",
  "--no-follow",
  "--relative",
];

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
  const log = ["log", "-z", "--numstat", "--diff-filter=DMT", "--format=%ct", ...SAFE_LOG_FLAGS, ...range];
  const { status, stdout } = await git(cwd, ["--literal-pathspecs", ...log, "--", ...paths]);
  if (status !== 0) return undefined;
  let at = 0;
  return stdout.split("\0").flatMap((field) => {
    if (/^\d+$/.test(field)) at = 1000 * Number(field);
    const [, added, deleted, path] = /^\n?(\d+)\t(\d+)\t(.+)$/s.exec(field) ?? [];
    return path ? { path, at, lines: Math.max(Number(added), Number(deleted)) } : [];
  });
}
