import { existsSync } from "node:fs";
import { realpath, stat } from "node:fs/promises";
import { homedir, hostname, userInfo } from "node:os";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { digest } from "../core/digest.ts";
import { Failure } from "../core/failure.ts";
import { isSecretFolder } from "./files/secret-files.ts";
import { git } from "./git/run.ts";

/** The folder that a relay serves. Nothing outside it is ever read. */
export interface Root {
  id: string;
  /** With symlinks resolved. */
  path: string;
  typedPath: string;
  /** The top of the git work tree that holds it. */
  repository: string | undefined;
}

/** Under WSL, the Windows profile and the folders above it are somebody's home too. */
const WSL_PROFILE = /^\/mnt\/[a-z](?:\/users(?:\/[^/]+)?)?$/i;

/** The named folder, or else the repository that holds the working folder. */
export async function openRoot(named: string | undefined): Promise<Root> {
  const typedPath = resolve(named ?? ".");
  const start = await realpath(typedPath).catch(() => undefined);
  if (!start || !(await stat(start)).isDirectory()) throw new Failure("not_found", `${typedPath} is not a folder.`);
  if (await isTooWide(start)) {
    throw new Failure(
      "refused",
      `${start} is your home folder or above it, and is never served. Name a project with --root.`,
    );
  }

  if (start.split(sep).some(isSecretFolder))
    throw new Failure("refused", `${start} is a kind of folder that holds secrets, and is never served.`);

  const repository = await repositoryOf(start);
  const path = named === undefined ? (repository ?? start) : start;
  return {
    id: digest(`${hostname()}\n${path}`).slice(0, 24),
    path,
    typedPath: named === undefined ? path : typedPath,
    repository,
  };
}

/** `path` relative to `folder`, with forward slashes, or undefined when it is not inside. */
export function within(folder: string, path: string): string | undefined {
  const inner = relative(folder, path);
  return inner === ".." || inner.startsWith(`..${sep}`) || isAbsolute(inner) ? undefined : inner.replaceAll(sep, "/");
}

async function repositoryOf(start: string): Promise<string | undefined> {
  // A dotfiles repository in the home folder does not make one project of everything below it.
  for (let folder = start; !(await isTooWide(folder)); folder = dirname(folder)) {
    if (!existsSync(join(folder, ".git"))) continue;
    const { status, stderr } = await git(folder, ["rev-parse", "--git-dir"]);
    if (status === 0) return folder;
    // Serving it as a plain folder would serve the files that git ignores.
    throw new Failure("refused", `git cannot read the repository at ${folder}: ${stderr.split("\n")[0]}`);
  }
  return undefined;
}

async function isTooWide(folder: string): Promise<boolean> {
  if (dirname(folder) === folder || WSL_PROFILE.test(folder)) return true;
  const homes = await Promise.all(homeFolders().map((home) => realpath(home).catch(() => home)));
  return homes.some((home) => within(folder, home) !== undefined);
}

/** HOME can be pointed elsewhere, and the account's real home stays just as private. */
function homeFolders(): string[] {
  try {
    return [homedir(), userInfo().homedir].filter(Boolean);
  } catch {
    // A container's user may have no account entry.
    return [homedir()].filter(Boolean);
  }
}
