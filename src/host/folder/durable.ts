import { closeSync, fsyncSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { open, readdir } from "node:fs/promises";
import { dirname, join } from "node:path";

/** Windows cannot open a folder to sync it, and NTFS journals folder entries by itself. */
export const CAN_SYNC_FOLDERS: boolean = process.platform !== "win32";

/** Replaces a file that only its owner can read. A reader, or a power cut, finds the old text or the new. */
export function writePrivateFile(path: string, text: string): void {
  replaceFileSync(path, text, { flush: true });
  syncFolder(dirname(path));
}

/** Writes a private draft and renames it, so that no reader finds a part. `flush` syncs the draft to disk first. */
export function replaceFileSync(path: string, content: string | Uint8Array, { flush }: { flush: boolean }): void {
  // Not named by the pid, which two containers that share a home can both have.
  const draft = `${path}.${crypto.randomUUID()}.tmp`;
  try {
    writeFileSync(draft, content, { mode: 0o600, flush });
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Makes the creation, renaming and removal of a folder's entries survive a power cut. */
export function syncFolder(path: string): void {
  if (!CAN_SYNC_FOLDERS) return;
  const fd = openSync(path, "r");
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}

export async function syncTree(root: string): Promise<void> {
  const entries = await readdir(root, { withFileTypes: true });
  for (const entry of entries) {
    if (entry.isDirectory()) await syncTree(join(root, entry.name));
  }
  await Promise.all(entries.filter((entry) => entry.isFile()).map((entry) => syncFile(join(root, entry.name))));
  syncFolder(root);
}

async function syncFile(path: string): Promise<void> {
  const file = await open(path, "r+");
  await file.sync().finally(() => file.close());
}
