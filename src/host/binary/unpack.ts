import { mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { getAsset } from "node:sea";

/**
 * Writes each embedded file that is missing or cut short, as after a crash or a cache cleaner. A file appears whole,
 * by a rename, and everyone who writes it writes the same bytes: first starts can race, and need no lock.
 */
export function unpack(folder: string, sizes: Record<string, number>): void {
  for (const [name, size] of Object.entries(sizes)) {
    const path = join(folder, name);
    if (hasSize(path, size)) continue;
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    // Not the pid, which containers that share a home also share.
    const draft = `${path}.${crypto.randomUUID()}`;
    try {
      writeFileSync(draft, new Uint8Array(getAsset(name)), { mode: 0o600 });
      renameSync(draft, path);
    } catch (error) {
      rmSync(draft, { force: true });
      // Windows refuses to replace a file that the winner of a race has open.
      if (!hasSize(path, size)) throw error;
    }
  }
}

function hasSize(path: string, size: number): boolean {
  return statSync(path, { throwIfNoEntry: false })?.size === size;
}
