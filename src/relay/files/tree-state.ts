import { createHash } from "node:crypto";
import { lstat } from "node:fs/promises";
import { join } from "node:path";
import { configWithoutFilters, type GitConfig, git } from "../git/run.ts";
import { type Root, relativeInside } from "../root.ts";
import { listFiles } from "./list-files.ts";
import { readGranted } from "./read-grant.ts";

export const UNTRACKED = "??";

export interface StatusEntry {
  path: string;
  /** git's letters, such as `M` or `??`. */
  status: string;
}

export interface Status {
  commit?: string | undefined;
  branch?: string | undefined;
  /** What differs from that commit. */
  changed: StatusEntry[];
}

/** Past this many changed files, size and time stand in for content. */
const HASHED_FILES = 20;

/** A value that stays the same until the checkout's files change: the commit, and whatever differs from it. */
export async function hashTreeState(root: Root, known?: Status): Promise<string> {
  const { commit, changed: files } = known ?? (await readStatus(root));
  const changed = files.map(({ path }) => path).sort();
  const contents = await Promise.all(
    changed.map((path, index) => (index < HASHED_FILES ? readContent(root, path) : readStamp(root, path))),
  );
  const hash = createHash("sha256").update(JSON.stringify([commit, changed]));
  for (const content of contents) hash.update(content).update("\0");
  return hash.digest("hex").slice(0, 24);
}

/** With no repository, every file differs from the last commit. */
export async function readStatus(root: Root, filtersOff?: GitConfig): Promise<Status> {
  const { path: folder, repository } = root;
  if (repository) return gitStatus(folder, repository, filtersOff ?? (await configWithoutFilters(folder)));
  return { changed: (await listFiles(root)).map((path) => ({ path, status: UNTRACKED })) };
}

function readContent(root: Root, path: string): Promise<Uint8Array | string> {
  return readGranted(root, path).then(
    ({ bytes }) => bytes,
    () => readStamp(root, path),
  );
}

function readStamp(root: Root, path: string): Promise<string> {
  return lstat(join(root.path, path)).then(
    ({ size, mtimeMs }) => `${size}@${mtimeMs}`,
    () => "deleted",
  );
}

// Submodules are left out: git would run in each under its own config, filters and all.
const FLAGS = "--porcelain=v2 -z --branch --no-ahead-behind --no-renames --untracked-files=all --ignore-submodules=all";
const HEADER = /^# branch\.(?<name>oid|head) (?!\((?:initial|detached)\)$)(?<value>.*)/s;
/** One untracked, changed or unmerged file. Modes and object ids stand between the status letters and the path. */
const ENTRY = /^(?:\? |1 (?<changed>..) (?:\S+ ){6}|u (?<unmerged>..) (?:\S+ ){8})(?<file>.+)/s;

/** The status of one folder of a repository, with paths relative to it. `filtersOff` is from `configWithoutFilters`. */
async function gitStatus(folder: string, repository: string, filtersOff: GitConfig): Promise<Status> {
  const { stdout } = await git(folder, ["status", ...FLAGS.split(" "), "--", "."], { config: filtersOff });
  const found: Status = { changed: [] };
  for (const line of stdout.split("\0")) {
    const { name, value } = HEADER.exec(line)?.groups ?? {};
    if (name) found[name === "oid" ? "commit" : "branch"] = value;
    const { changed, unmerged, file } = ENTRY.exec(line)?.groups ?? {};
    const path = file && relativeInside(folder, join(repository, file));
    if (path !== undefined) found.changed.push({ path, status: changed?.replace(".", "") ?? unmerged ?? UNTRACKED });
  }
  return found;
}
