import { readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Root } from "../root.ts";
import { git } from "./run.ts";

/** About 40,000 files. Listing more after each `git add` would cost more than asking about the few that are read. */
const MAX_INDEX_BYTES = 4 * 1024 * 1024;

type Tracked = ReadonlySet<string> | undefined;

const listings = new WeakMap<Root, { stamp: string; files: Promise<Tracked> }>();

/**
 * The files in git's index, relative to the root. Undefined when the index is missing or too large to list cheaply.
 * Starting git costs far more than reading a file, so the list is cached until the index changes.
 */
export async function listTrackedFiles(root: Root): Promise<Tracked> {
  const stamp = root.repository && readIndexStamp(root.repository);
  if (!stamp) return undefined;
  const known = listings.get(root);
  const files = known?.stamp === stamp ? known.files : listIndex(root.path);
  listings.set(root, { stamp, files });
  if (!(await files)) listings.delete(root);
  return files;
}

async function listIndex(folder: string): Promise<Tracked> {
  const listed = await git(folder, ["ls-files", "-z", "--cached"]).catch(() => undefined);
  return listed?.status === 0 ? new Set(listed.stdout.split("\0").filter(Boolean)) : undefined;
}

/** A value that changes whenever the index does. git never edits its index: it renames a new file over it. */
function readIndexStamp(repository: string): string | undefined {
  try {
    const { ino, size, mtimeNs, ctimeNs } = statSync(join(findGitFolder(repository), "index"), { bigint: true });
    return size <= MAX_INDEX_BYTES ? [ino, size, mtimeNs, ctimeNs].join() : undefined;
  } catch {
    return undefined;
  }
}

/** In a worktree or a submodule, `.git` is a file that names the folder. */
function findGitFolder(repository: string): string {
  const entry = join(repository, ".git");
  if (!statSync(entry).isFile()) return entry;
  return resolve(repository, readFileSync(entry, "utf8").replace("gitdir: ", "").trimEnd());
}
