import { findLanguage } from "./languages/index.ts";
import type { Project } from "./project.ts";
import { findQuotedPaths } from "./quoted-paths.ts";

const MAX_FILES = 5_000;
const MAX_CHARS = 64 * 1024 * 1024;
const READ_AT_ONCE = 32;

/** Those of `wanted` that are among `starts`, or that they load at any depth. The nearest files are read first. */
export async function findLoaded(starts: string[], wanted: string[], project: Project): Promise<string[]> {
  const seen = new Set(starts);
  const queue = [...seen];
  let [files, chars] = [0, 0];

  const follow = async (path: string): Promise<string[]> => {
    const language = findLanguage(path);
    if (!language) return [];
    const text = (await project.read(path)).join("\n");
    files += 1;
    chars += text.length;
    const code = text.replace(language.comments, "");
    return [...(await language.findLoads(path, code, project)), ...findQuotedPaths(path, code, project)];
  };

  while (queue.length > 0 && files < MAX_FILES && chars < MAX_CHARS && !wanted.every((path) => seen.has(path))) {
    for (const path of (await Promise.all(queue.splice(0, READ_AT_ONCE).map(follow))).flat()) {
      if (!seen.has(path)) queue.push(path);
      seen.add(path);
    }
  }
  return wanted.filter((path) => seen.has(path));
}
