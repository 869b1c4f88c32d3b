import { git } from "../git/run.ts";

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
