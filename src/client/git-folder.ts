import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

// Reads git's own files (gitrepository-layout), since the hook has no time to start git.

/** In a worktree or a submodule, `.git` is a file that names the folder. Throws when there is no `.git`. */
export function findGitFolder(repository: string): string {
  const entry = join(repository, ".git");
  if (!statSync(entry).isFile()) return entry;
  return resolve(repository, readFileSync(entry, "utf8").replace("gitdir: ", "").trimEnd());
}

/**
 * The checkout or bare repository that `git worktree add` made this folder from. Any folder can hold a `.git` file, so
 * the repository must name the folder in return.
 */
export function findMainRepository(worktree: string): string | undefined {
  try {
    const own = realpathSync.native(findGitFolder(worktree));
    if (basename(dirname(own)) !== "worktrees") return undefined;
    const named = resolve(own, readFileSync(join(own, "gitdir"), "utf8").trimEnd());
    if (realpathSync.native(dirname(named)) !== worktree) return undefined;

    const common = dirname(dirname(own));
    // A checkout may have an ordinary folder called `worktrees`.
    if (existsSync(join(common, ".git")) || !existsSync(join(common, "HEAD"))) return undefined;
    const parent = dirname(common);
    return existsSync(join(parent, ".git")) && findGitFolder(parent) === common ? parent : common;
  } catch {
    return undefined;
  }
}

/** Whether the repository's `.gitmodules` lists this path, which is relative to it. */
export function isSubmodule(repository: string, path: string): boolean {
  try {
    const file = join(repository, ".gitmodules");
    const lines = statSync(file).isFile() ? readFileSync(file, "utf8").split("\n") : [];
    return lines.some((line) => /^path\s*=\s*"?([^"]*)/.exec(line.trim())?.[1] === path);
  } catch {
    return false;
  }
}
