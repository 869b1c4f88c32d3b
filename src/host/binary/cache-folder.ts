import { lstatSync, mkdirSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { Failure } from "../../core/failure.ts";

const ROOT = 0;
const STICKY = 0o1000;
const GROUP_WRITES = 0o020;
const ANYONE_WRITES = 0o002;

/** Our folder in the user's cache, made if it is missing. Code runs from it, so nobody else may be able to change it. */
export function cacheFolder(): string {
  // Windows has no such owners or modes, and keeps a profile private by itself.
  const user = process.geteuid?.();

  const home = cacheHome();
  mkdirSync(home, { recursive: true, mode: 0o700 });
  if (user !== undefined && othersCanReplaceEntries(home, user)) throw notPrivate(home);

  const folder = join(realpathSync(home), "dejabug");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (user !== undefined && !isPrivate(folder, user)) throw notPrivate(folder);
  return folder;
}

function cacheHome(): string {
  const { XDG_CACHE_HOME = "", LOCALAPPDATA } = process.env;
  if (isAbsolute(XDG_CACHE_HOME)) return XDG_CACHE_HOME;
  if (process.platform === "win32") return LOCALAPPDATA || join(homedir(), "AppData", "Local");
  return join(homedir(), process.platform === "darwin" ? "Library/Caches" : ".cache");
}

/** In a sticky folder, users can rename only their own entries, so it is safe even if anyone can write to it. */
function othersCanReplaceEntries(folder: string, user: number): boolean {
  const { uid, mode } = statSync(folder);
  return (uid !== user && uid !== ROOT) || (mode & (ANYONE_WRITES | STICKY)) === ANYONE_WRITES;
}

function isPrivate(folder: string, user: number): boolean {
  const stats = lstatSync(folder);
  return stats.isDirectory() && stats.uid === user && (stats.mode & (GROUP_WRITES | ANYONE_WRITES)) === 0;
}

function notPrivate(folder: string): Failure {
  return new Failure("refused", `${folder} is not a folder that only you can change`);
}
