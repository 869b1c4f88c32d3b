import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { gitValue } from "../git/run.ts";
import type { Root } from "../root.ts";

const WALKED_FILES = 20_000;
const NOT_SOURCE = /^(?:\..*|node_modules|__pycache__|venv|site-packages|vendor|target|dist|build)$/;

/** The project's own files, relative to the root: git's list, or a bounded walk where there is no git. */
export async function listFiles(root: Root): Promise<string[]> {
  if (!root.repository) return walk(root.path);
  const listed = await gitValue(root.path, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  return [...new Set(listed?.split("\0").filter(Boolean))];
}

async function walk(top: string): Promise<string[]> {
  const files: string[] = [];
  const folders = [""];
  for (const folder of folders) {
    if (files.length + folders.length > WALKED_FILES) break;
    for (const entry of await readdir(join(top, folder), { withFileTypes: true }).catch(() => [])) {
      if (entry.isFile()) files.push(folder + entry.name);
      else if (entry.isDirectory() && !NOT_SOURCE.test(entry.name)) folders.push(`${folder}${entry.name}/`);
    }
  }
  return files.sort();
}
