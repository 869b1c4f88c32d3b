import { createHash } from "node:crypto";
import { lstat } from "node:fs/promises";
import { join } from "node:path";
import { git, gitValue, withoutFilters } from "../git/run.ts";
import { type Root, within } from "../root.ts";
import { listFiles } from "./list-files.ts";
import { readGranted } from "./read-grant.ts";

/** Past this many changed files, size and time stand in for content. */
const HASHED_FILES = 20;

export interface ChangedFile {
  path: string;
  /** git's letters, such as `M` or `??`. */
  status: string;
}

/** A value that stays the same until the checkout's files change: the commit, and whatever differs from it. */
export async function treeState(root: Root, known?: ChangedFile[]): Promise<string> {
  const [commit, files] = await Promise.all([
    root.repository && gitValue(root.path, ["rev-parse", "--verify", "HEAD"]),
    known ?? changedFiles(root),
  ]);
  const changed = files.map(({ path }) => path).sort();
  const contents = await Promise.all(
    changed.map((path, index) => (index < HASHED_FILES ? contentOf(root, path) : stampOf(root, path))),
  );
  const hash = createHash("sha256").update(JSON.stringify([commit, changed]));
  for (const content of contents) hash.update(content).update("\0");
  return hash.digest("hex").slice(0, 24);
}

/** What differs from the last commit. With no repository, that is every file. */
export async function changedFiles(root: Root): Promise<ChangedFile[]> {
  const { repository } = root;
  if (!repository) return (await listFiles(root)).map((path) => ({ path, status: "??" }));
  // Submodules are left out: git would run in each under its own config, filters and all.
  const args = [
    "status",
    "--porcelain",
    "-z",
    "--no-renames",
    "--untracked-files=all",
    "--ignore-submodules=all",
    "--",
    ".",
  ];
  const { stdout } = await git(root.path, args, { config: await withoutFilters(root.path) });
  const entries = stdout.split("\0").filter(Boolean);
  return entries.flatMap((entry) => {
    const path = within(root.path, join(repository, entry.slice("XY ".length)));
    return path === undefined ? [] : { path, status: entry.slice(0, 2).trim() };
  });
}

function contentOf(root: Root, path: string): Promise<Uint8Array | string> {
  return readGranted(root, path).then(
    ({ bytes }) => bytes,
    () => stampOf(root, path),
  );
}

function stampOf(root: Root, path: string): Promise<string> {
  return lstat(join(root.path, path)).then(
    ({ size, mtimeMs }) => `${size}@${mtimeMs}`,
    () => "deleted",
  );
}
