// What the single executable starts. Node runs one embedded CommonJS script, but the CLI is lazy ES modules, and
// debugged programs load its agent from disk. So this puts the slim package in the user's cache, and runs it there.

import { runMain } from "node:module";
import { join } from "node:path";
import { messageOf } from "../../core/failure.ts";
import { cacheFolder } from "./cache-folder.ts";
import { unpack } from "./unpack.ts";

/** Defined by scripts/build-binary.mjs. */
declare const EMBEDDED: { hash: string; entry: string; sizes: Record<string, number> };

runMain(join(unpackedPackage(), EMBEDDED.entry));

function unpackedPackage(): string {
  try {
    const folder = join(cacheFolder(), EMBEDDED.hash);
    unpack(folder, EMBEDDED.sizes);
    return folder;
  } catch (error) {
    console.error(`Dejabug cannot unpack itself: ${messageOf(error)}. Set XDG_CACHE_HOME to a folder of your own.`);
    process.exit(1);
  }
}
