import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

/** `files` holds each text by its path within `folder`. */
export async function writeFiles(folder: string, files: Record<string, string>, mode?: number): Promise<void> {
  await Promise.all(
    Object.entries(files).map(async ([name, text]) => {
      const path = join(folder, name);
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, text, { mode });
    }),
  );
}
