// What the single executable starts. Node runs one embedded CommonJS script, but the CLI is lazy ES modules, and
// debugged programs load its agent from disk. So this puts the slim package in the user's cache, and runs it there.

import { mkdirSync, statSync } from "node:fs";
import { runMain } from "node:module";
import { dirname, join } from "node:path";
import { getErrorMessage } from "../../core/failure.ts";
import { cacheFolder } from "./cache-folder.ts";

/** Defined by scripts/build-binary.mjs. */
declare const EMBEDDED: { hash: string; entry: string; sizes: Record<string, number> };

runMain(join(unpackedPackage(), EMBEDDED.entry));

import { getAsset } from "node:sea";
import { replaceFileSync } from "../folder/durable.ts";

function unpackedPackage(): string {
  try {
    const folder = join(cacheFolder(), EMBEDDED.hash);
    unpack(folder, EMBEDDED.sizes);
    return folder;
  } catch (error) {
    console.error(
      `Dejabug cannot unpack itself: ${getErrorMessage(error)}. Set XDG_CACHE_HOME to a folder of your own.`,
    );
    process.exit(1);
  }
}

/**
 * Writes each embedded file that is missing or cut short, as after a crash or a cache cleaner. A file appears whole,
 * by a rename, and everyone who writes it writes the same bytes: first starts can race, and need no lock.
 */
function unpack(folder: string, sizes: Record<string, number>): void {
  for (const [name, size] of Object.entries(sizes)) {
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
