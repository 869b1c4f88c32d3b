import { statSync } from "node:fs";
import { chmod, chown, mkdir, open, readlink, realpath, rename, rm, stat, utimes, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure, getErrorCode, getErrorMessage } from "../core/failure.ts";

/** A lock's holder keeps updating its time, so a lock this old was left by a killed process. */
const STALE_MS = 5_000;
const CAUSES: Record<string, string> = { ENOSPC: "the disk is full.", ENOENT: "its folder does not exist." };

type Content = string | Uint8Array | AsyncIterable<string | Uint8Array>;
type Permissions = { mode: number; uid?: number; gid?: number };

/** Replaces a file so that only its owner can read it. */
export function replacePrivateFile(path: string, content: Content): Promise<void> {
  return replaceFile(path, content, { mode: 0o600 });
}

/** Replaces a file atomically, following any symlink: a reader finds the old content or the new, never a part. */
export async function replaceFile(path: string, content: Content, { mode, uid, gid }: Permissions): Promise<void> {
  const target = await resolveLinks(path);
  const draft = draftPath(target);
  try {
    await rm(draft, { force: true });
    await writeFile(draft, content, { mode: 0o600, flag: "wx", flush: true });
    // Under sudo the file would otherwise become root's. For other users chown may fail, and is not needed.
    if (uid !== undefined && gid !== undefined) await chown(draft, uid, gid).catch(() => {});
    await chmod(draft, mode);
    await rename(draft, target);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw error instanceof Failure ? error : cannotWrite(path, error);
  }
}

/** Where `replaceFile` writes before it renames. */
export function draftPath(target: string): string {
  return `${target}.${process.pid}.tmp`;
}

/** Resolves symlinks, even when the file or the link's target does not exist yet. */
export async function resolveLinks(path: string): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    if (getErrorCode(error) !== "ENOENT" || dirname(path) === path) return path;
    const folder = await resolveLinks(dirname(path));
    const link = await readlink(path).catch(() => undefined);
    return link === undefined ? join(folder, basename(path)) : resolveLinks(resolve(folder, link));
  }
}

export async function whileLocked<T>(path: string, work: () => Promise<T>): Promise<T> {
  const lock = `${path}.lock`;
  await acquireLock(lock).catch((error: unknown) => {
    throw cannotWrite(path, error);
  });
  const touching = setInterval(() => utimes(lock, new Date(), new Date()).catch(() => {}), STALE_MS / 5);
  try {
    return await work();
  } finally {
    clearInterval(touching);
    await rm(lock, { force: true });
  }
}

export function isLocked(path: string): boolean {
  const held = statSync(`${path}.lock`, { throwIfNoEntry: false });
  return held !== undefined && Math.abs(Date.now() - held.mtimeMs) <= STALE_MS;
}

async function acquireLock(lock: string): Promise<void> {
  await mkdir(dirname(lock), { recursive: true, mode: 0o700 });
  for (;;) {
    try {
      return await (await open(lock, "wx", 0o600)).close();
    } catch (error) {
      if (getErrorCode(error) !== "EEXIST") throw error;
    }
    const held = await stat(lock).catch(() => undefined);
    if (held && Math.abs(Date.now() - held.mtimeMs) > STALE_MS) await rm(lock, { force: true });
    else await sleep(25);
  }
}

export function cannotWrite(path: string, error: unknown): Failure {
  const cause = CAUSES[getErrorCode(error) ?? ""] ?? getErrorMessage(error);
  return new Failure("invalid_argument", `Cannot write ${path}: ${cause}`);
}
