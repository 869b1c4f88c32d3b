import { constants, type Stats } from "node:fs";
import { lstat, open, realpath } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { configPath } from "../../client/config.ts";
import { Failure, getErrorCode } from "../../core/failure.ts";
import { isIgnored } from "../git/ignored.ts";
import { type Root, relativeInside } from "../root.ts";
import { isSecretPath } from "./secret-files.ts";

const MB = 1024 * 1024;
export const MAX_FILE_BYTES = 2 * MB;
export const MAX_MAP_BYTES = 64 * MB;

interface LocatedFile {
  /** Relative to the root, with forward slashes. */
  path: string;
  realPath: string;
}

/** Where a path leads, if that is inside the root and no secret both as written and after symlinks. */
export async function locate(root: Root, asked: string): Promise<LocatedFile> {
  if (asked.includes("\0")) throw new Failure("invalid_argument", "A path cannot hold a NUL character.");
  // Judged as text first, so that a refusal says nothing of what exists outside.
  const absolute = resolve(root.path, asked.replaceAll("\\", "/"));
  const written = relativeInside(root.path, absolute) ?? relativeInside(root.typedPath, absolute);
  if (written === undefined) throw refuse(asked, "is outside the project's folder");
  if (isSecretPath(written)) throw refuseSecret(asked);

  const { realPath, error } = await resolveNearest(resolve(root.path, written));
  const path = relativeInside(root.path, realPath);
  if (path === undefined) throw refuse(asked, "is a link that leads outside the project's folder");
  if (isSecretPath(path) || realPath === (await realpath(configPath()).catch(() => undefined)))
    throw refuseSecret(asked);
  if (error) throw inaccessible(asked, error);
  return { path, realPath };
}

/**
 * If the path does not resolve, resolves its nearest ancestor, so that a refusal never reveals whether an outside file
 * exists.
 */
async function resolveNearest(path: string): Promise<{ realPath: string; error?: unknown }> {
  try {
    return { realPath: await realpath(path) };
  } catch (error) {
    return { realPath: dirname(path) === path ? path : (await resolveNearest(dirname(path))).realPath, error };
  }
}

/** The read grant. Every byte that the relay takes from a project's file comes through here. */
export function readGranted(root: Root, asked: string): Promise<{ path: string; bytes: Uint8Array }> {
  return read(root, asked, { maxBytes: MAX_FILE_BYTES, mayBeIgnored: false });
}

/** For a file that `git status` has just listed, and so does not ignore. Its bytes stay on this machine. */
export async function readListed(root: Root, path: string): Promise<Uint8Array> {
  return (await read(root, path, { maxBytes: MAX_FILE_BYTES, mayBeIgnored: true })).bytes;
}

/** A map is build output, which git usually ignores. Only positions and names are taken from it. */
export async function readSourceMap(root: Root, file: string): Promise<Uint8Array> {
  // A refusal must not tell where outside the root a script pointed.
  const asked = relativeInside(root.path, file) ?? relativeInside(root.typedPath, file);
  if (asked === undefined) throw refuse("Its source map", "is outside the project's folder");
  return (await read(root, asked, { maxBytes: MAX_MAP_BYTES, mayBeIgnored: true })).bytes;
}

async function read(
  root: Root,
  asked: string,
  { maxBytes, mayBeIgnored }: { maxBytes: number; mayBeIgnored: boolean },
): Promise<{ path: string; bytes: Uint8Array }> {
  const { path, realPath } = await locate(root, asked);
  try {
    // Checked before opening, because merely opening a FIFO or a device can block or have effects.
    const checked = await lstat(realPath);
    if (checked.isDirectory()) throw new Failure("invalid_argument", `${asked} is a folder. Name a file in it.`);
    if (!checked.isFile()) throw refuse(asked, "is not a regular file");
    if (!mayBeIgnored && (await isIgnored(root, realPath))) throw refuse(asked, "is ignored by git");
    if (checked.size > maxBytes)
      throw new Failure("too_large", `${asked} is larger than ${maxBytes / MB} MB, the most that the relay reads.`);
    return { path, bytes: await readUnchanged(asked, realPath, checked, maxBytes) };
  } catch (error) {
    throw error instanceof Failure ? error : inaccessible(asked, error);
  }
}

/** Reads the very file that was checked, even if something swaps a link into its path meanwhile. */
async function readUnchanged(asked: string, realPath: string, checked: Stats, maxBytes: number): Promise<Uint8Array> {
  const file = await open(realPath, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const opened = await file.stat();
    if (opened.ino !== checked.ino || opened.dev !== checked.dev || (await realpath(realPath)) !== realPath) {
      throw new Failure("unavailable", `${asked} was replaced while it was being read. Try again.`);
    }
    const { buffer, bytesRead } = await file.read(Buffer.alloc(Math.min(opened.size, maxBytes)));
    return buffer.subarray(0, bytesRead);
  } finally {
    await file.close();
  }
}

function refuse(asked: string, reason: string): Failure {
  return new Failure("refused", `${asked} ${reason}, so the relay will not read it.`);
}

function refuseSecret(asked: string): Failure {
  return refuse(asked, "is a kind of file that holds secrets");
}

function inaccessible(asked: string, error: unknown): Failure {
  const code = getErrorCode(error);
  if (code !== "ENOENT" && code !== "ENOTDIR") return new Failure("refused", `${asked} cannot be opened (${code}).`);
  return new Failure("not_found", `${asked} does not exist. Paths are relative to the project's root.`);
}
