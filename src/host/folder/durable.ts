import { closeSync, fsyncSync, openSync, renameSync, writeFileSync } from "node:fs";
import { open, readdir } from "node:fs/promises";
import { dirname, join } from "node:path";

/** Windows cannot open a folder to sync it, and NTFS journals folder entries by itself. */
export const CAN_SYNC_FOLDERS: boolean = process.platform !== "win32";

/** Replaces a file that only its owner can read. A reader, or a power cut, finds the old text or the new. */
export function writePrivateFile(path: string, text: string): void {
  const draft = `${path}.tmp`;
  writeFileSync(draft, text, { mode: 0o600 });
  sync(draft, "r+");
  renameSync(draft, path);
  syncFolder(dirname(path));
}

/** Makes the creation, renaming and removal of a folder's entries survive a power cut. */
export function syncFolder(path: string): void {
  if (CAN_SYNC_FOLDERS) sync(path, "r");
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

function sync(path: string, flags: string): void {
  const fd = openSync(path, flags);
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}
