import type { FileChange } from "../../core/fixes/substance.ts";
import { baseName, listFolderAndParents, parentFolder } from "../../core/text/posix-path.ts";
import { listFiles } from "../files/list-files.ts";
import type { Root } from "../root.ts";
import { findLanguage } from "./languages/index.ts";
import { joinPath, ProjectIndex } from "./project.ts";

export const MAX_FILES = 5_000;
export const MAX_CHARS = 64 * 1024 * 1024;
const READ_AT_ONCE = 32;

/** A quoted path is found by its extension, since little else in code looks like one. */
const EXTENSION = /\.[A-Za-z]\w{0,9}(?=["'`])/g;
/** Between the pieces of `join(here, "data", "a.json")` or `here / "data" / "a.json"`. */
const JOINT = /["']\s*[,/]\s*["']/g;
const MAX_PATH_CHARS = 200;
/** Where frameworks look for a file that is asked for by name. */
const SEARCHED = ["templates", "views", "resources"];

/** The `wanted` files that are among `starts`, or that those load at any depth. The nearest files are read first. */
export async function findLoaded(starts: string[], wanted: string[], project: ProjectIndex): Promise<string[]> {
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

/** Those of the `added` files that the changed files load now, and did not before. */
export async function findNewlyLoaded(root: Root, changed: FileChange[], added: FileChange[]): Promise<string[]> {
  if (added.length === 0) return [];
  const listed = await listFiles(root);
  const [starts, wanted] = [changed.map(({ path }) => path), added.map(({ path }) => path)];
  const loadedWith = (side: "before" | "after"): Promise<string[]> => {
    const versions = changed.map((file) => ({ path: file.path, before: undefined, after: file[side] }));
    return findLoaded(starts, wanted, new ProjectIndex(root, "", listed, [...versions, ...added]));
  };
  const now = await loadedWith("after");
  const before = now.length > 0 ? await loadedWith("before") : [];
  return now.filter((path) => !before.includes(path));
}

/** The files that code names in a string: data, templates, and scripts that it starts. */
function findQuotedPaths(path: string, code: string, project: ProjectIndex): string[] {
  const spellings = new Set<string>();
  for (const { 0: extension, index } of code.matchAll(EXTENSION)) {
    const lead = code.slice(Math.max(0, index - MAX_PATH_CHARS), index).replace(JOINT, "/");
    const spelling = lead.replace(/^.*["'`}\n]/s, "") + extension;
    if (project.endingWith(baseName(spelling)).length > 0) spellings.add(spelling);
  }
  if (spellings.size === 0) return [];
  const above = listFolderAndParents(parentFolder(path));
  const searched = above.flatMap((folder) => SEARCHED.map((name) => joinPath(folder, name)));
  const bases = [parentFolder(path), project.cwd, ...above, ...searched];
  return [...spellings].flatMap((spelling) => project.pick(bases.map((base) => joinPath(base, spelling))));
}
