import { existsSync, realpathSync, statSync } from "node:fs";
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
  const root = locateRoot(resolve(named ?? "."), named !== undefined);
  await requireReadable(root);
  return root;
}

/** The repository that holds a folder, or else that folder. git is not asked: see `requireReadable`. */
export function findRootAround(folder: string): Root {
  return locateRoot(folder, false);
}

/** Serving a broken repository as a plain folder would serve the files that git ignores. */
export async function requireReadable({ repository }: Root): Promise<void> {
  if (!repository) return;
  const { status, stderr } = await git(repository, ["rev-parse", "--git-dir"]);
  if (status !== 0)
    throw new Failure("refused", `git cannot read the repository at ${repository}: ${stderr.split("\n")[0]}`);
}

function locateRoot(typedPath: string, isNamed: boolean): Root {
  const start = tryRealPath(typedPath);
  if (!start || !statSync(start).isDirectory()) throw new Failure("not_found", `${typedPath} is not a folder.`);
  const homes = listRealHomes();
  if (isTooWide(start, homes)) {
    const message = `${start} is your home folder or above it, and is never served. Name a project with --root.`;
    throw new Failure("refused", message);
  }

  if (start.split(sep).some(isSecretFolder))
    throw new Failure("refused", `${start} is a kind of folder that holds secrets, and is never served.`);

  const repository = findRepository(start, homes);
  const path = isNamed ? start : (repository ?? start);
  return { ...toRoot(path, repository), typedPath: isNamed ? typedPath : path };
}

/** Names a real folder, with no check that it may be served. */
export function toRoot(path: string, repository: string | undefined): Root {
  return { id: digest(`${hostname()}\n${path}`).slice(0, 24), path, typedPath: path, repository };
}

/** `path` relative to `folder`, with forward slashes, or undefined when it is not inside. */
export function relativeInside(folder: string, path: string): string | undefined {
  const inner = relative(folder, path);
  return inner === ".." || inner.startsWith(`..${sep}`) || isAbsolute(inner) ? undefined : inner.replaceAll(sep, "/");
}

export function tryRealPath(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/** The top of the git work tree that holds a real path. */
export function findRepository(start: string, homes: string[] = listRealHomes()): string | undefined {
  // A dotfiles repository in the home folder does not make one project of everything below it.
  for (let folder = start; !isTooWide(folder, homes); folder = dirname(folder)) {
    if (existsSync(join(folder, ".git"))) return folder;
  }
  return undefined;
}

function isTooWide(folder: string, homes: string[]): boolean {
  if (dirname(folder) === folder || WSL_PROFILE.test(folder)) return true;
  return homes.some((home) => relativeInside(folder, home) !== undefined);
}

function listRealHomes(): string[] {
  return listHomeFolders().map((home) => tryRealPath(home) ?? home);
}

/** HOME can be pointed elsewhere, and the account's real home stays just as private. */
function listHomeFolders(): string[] {
  try {
    return [homedir(), userInfo().homedir].filter(Boolean);
  } catch {
    // A container's user may have no account entry.
    return [homedir()].filter(Boolean);
  }
}
