import { existsSync, statSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { findGitFolder } from "../../client/git-folder.ts";
import { Failure } from "../../core/failure.ts";
import { type Root, relativeInside } from "../root.ts";
import { git } from "./run.ts";

/** Whether git ignores a real path inside the root. Each nested repository or submodule judges its own part. */
export async function isIgnored(root: Root, path: string): Promise<boolean> {
  const top = root.repository ?? root.path;
  let inner = path;
  for (let folder = dirname(path); folder.length >= top.length; folder = dirname(folder)) {
    const isRepository = folder === top ? root.repository !== undefined : existsSync(join(folder, ".git"));
    if (!isRepository) continue;
    if (folder === top && (await listTrackedFiles(root))?.has(relativeInside(root.path, inner) ?? "")) return false;
    if (await ignores(folder, inner)) return true;
    inner = folder;
  }
  return false;
}

async function ignores(repository: string, path: string): Promise<boolean> {
  // The leading "./" keeps a name that starts with a colon from being read as pathspec magic.
  const name = `./${relative(repository, path).replaceAll(sep, "/")}`;
  // The index is checked separately, since check-ignore would read `[id]` as a glob and match another tracked file.
  const { status } = await git(repository, ["check-ignore", "--no-index", "-z", "--stdin"], { stdin: `${name}\0` });
  if (status > 1)
    throw new Failure("refused", "git could not say whether it ignores this file, so the relay will not read it.");
  if (status === 1) return false;
  const tracked = await git(repository, ["--literal-pathspecs", "ls-files", "--error-unmatch", "--", name]);
  return tracked.status !== 0;
}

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

/** Stands in for .gitignore where there is no repository. */
const CACHE = /(?:^|\/)(?:\.cache|\.vite|__pycache__|\.\w+_cache|\.next|\.tox|target|node_modules)\/?$/;

export function isCache(path: string): boolean {
  return CACHE.test(path);
}

/** What a repository ignores, from its top. An ignored folder is listed without its contents. */
export async function listIgnored(repository: string): Promise<string[]> {
  const { stdout } = await git(repository, ["ls-files", "-z", "-oi", "--exclude-standard", "--directory"]);
  return stdout.split("\0").flatMap((path) => path.replace(/\/$/, "") || []);
}

/** Those of these paths that a repository would ignore. They need not exist, so a folder's ends with a slash. */
export async function selectIgnored(repository: string, paths: string[]): Promise<string[]> {
  // The leading "./" keeps a name that starts with a colon from being read as pathspec magic.
  const stdin = paths.map((path) => `./${path}\0`).join("");
  const { stdout } = await git(repository, ["check-ignore", "--no-index", "-z", "--stdin"], { stdin });
  return stdout.split("\0").flatMap((path) => path.slice(2) || []);
}
