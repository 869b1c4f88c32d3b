import { createHash } from "node:crypto";
import { lstat } from "node:fs/promises";
import { join } from "node:path";
import { configWithoutFilters, type GitConfig } from "../git/run.ts";
import { gitStatus, type Status, UNTRACKED } from "../git/status.ts";
import type { Root } from "../root.ts";
import { listFiles } from "./list-files.ts";
import { readGranted } from "./read-grant.ts";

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
