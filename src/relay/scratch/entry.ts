import { type Dirent, readdirSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { getErrorCode } from "../../core/failure.ts";

export const IN_NODE_MODULES = /(?:^|\/)node_modules\//;

/** One thing to put in a copy. */
export interface Entry {
  /** An `installed` package is not copied: the copy gets a link to the real one. */
  kind: "folder" | "file" | "link" | "installed";
  /** From the top of the copy, with forward slashes. */
  path: string;
  /** Where it really is. */
  from: string;
  /** As against what git ignores or a package manager installed. */
  isSource: boolean;
  bytes: number;
}

export function childPath(folder: string, name: string): string {
  return folder ? `${folder}/${name}` : name;
}

/** Undefined for a file that has gone, or that belongs to someone else, such as a container's data. */
export function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "EACCES", "EPERM", "ELOOP"].includes(getErrorCode(error) ?? "")) return undefined;
    throw error;
  }
}

export function readFolder(path: string): Dirent[] {
  return unlessUnreadable(() => readdirSync(path, { withFileTypes: true })) ?? [];
}

const TURN_MS = 10;

let turnStarted = 0;

/**
 * Lets the event loop run if it has waited long. Thousands of small files are handled with synchronous calls and this
 * between them, since a trip to the thread pool costs more than such a call does.
 */
export async function pause(): Promise<void> {
  if (performance.now() - turnStarted < TURN_MS) return;
  await nextTurn();
  turnStarted = performance.now();
}
