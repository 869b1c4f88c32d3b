import { createReadStream } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";

// The program can write in the agent's folder too, so nothing there is trusted, and it may even be gone.

/** Regular files only, since reading a pipe would never end. */
export async function filesIn(folder: string, suffix: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  return entries.filter((entry) => entry.isFile() && entry.name.endsWith(suffix)).map(({ name }) => join(folder, name));
}

export function readStart(file: string, bytes: number): Promise<Buffer> {
  return buffer(createReadStream(file, { end: bytes - 1, highWaterMark: Math.min(bytes, 1 << 20) })).catch(() =>
    Buffer.alloc(0),
  );
}
