// What the single executable starts. Node runs one embedded CommonJS script, but the CLI is lazy ES modules, and
// debugged programs load its agent from disk. So this puts the slim package in the user's cache, and runs it there.

import { lstatSync, mkdirSync, realpathSync, statSync } from "node:fs";
import { runMain } from "node:module";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { getAsset } from "node:sea";
import { Failure, getErrorMessage } from "../../core/failure.ts";
import { replaceFileSync } from "../folder/durable.ts";

const ROOT = 0;
const STICKY = 0o1000;
const GROUP_WRITES = 0o020;
const ANYONE_WRITES = 0o002;

/** Defined by scripts/build-binary.mjs. */
declare const EMBEDDED: { hash: string; entry: string; sizes: Record<string, number> };

runMain(join(unpackedPackage(), EMBEDDED.entry));

function unpackedPackage(): string {
  try {
    const folder = join(cacheFolder(), EMBEDDED.hash);
    unpack(folder);
    return folder;
  } catch (error) {
    const remedy = "Set XDG_CACHE_HOME to a folder of your own.";
    console.error(`Dejabug cannot unpack itself: ${getErrorMessage(error)}. ${remedy}`);
    process.exit(1);
  }
}

/**
 * Writes each embedded file that is missing or cut short, as after a crash or a cache cleaner. A file appears whole,
 * by a rename, and everyone who writes it writes the same bytes: first starts can race, and need no lock.
 */
function unpack(folder: string): void {
  for (const [name, size] of Object.entries(EMBEDDED.sizes)) {
    const path = join(folder, name);
    if (hasSize(path, size)) continue;
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    try {
      replaceFileSync(path, new Uint8Array(getAsset(name)), { flush: false });
    } catch (error) {
      // Windows refuses to replace a file that the winner of a race has open.
      if (!hasSize(path, size)) throw error;
    }
  }
}

function hasSize(path: string, size: number): boolean {
  return statSync(path, { throwIfNoEntry: false })?.size === size;
}

/** Our folder in the user's cache, made if it is missing. Code runs from it, so nobody else may be able to change it. */
function cacheFolder(): string {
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
