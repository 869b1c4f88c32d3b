import { baseName, folderOf, upFrom } from "../../core/text/posix-path.ts";
import { joinPath, type Project } from "./project.ts";

/** Found by its end, since few places in code look like one. */
const EXTENSION = /\.[A-Za-z]\w{0,9}(?=["'`])/g;
/** Between the pieces of `join(here, "data", "a.json")` or `here / "data" / "a.json"`. */
const JOINT = /["']\s*[,/]\s*["']/g;
const MAX_PATH_CHARS = 200;
/** Where frameworks look for a file that is asked for by name. */
const SEARCHED = ["templates", "views", "resources"];

/** The files that code names in a string: data, templates, and scripts that it starts. */
export function findQuotedPaths(path: string, code: string, project: Project): string[] {
  const spellings = new Set<string>();
  for (const { 0: extension, index } of code.matchAll(EXTENSION)) {
    const lead = code.slice(Math.max(0, index - MAX_PATH_CHARS), index).replace(JOINT, "/");
    const spelling = lead.replace(/^.*["'`}\n]/s, "") + extension;
    if (project.endingWith(baseName(spelling)).length > 0) spellings.add(spelling);
  }
  if (spellings.size === 0) return [];
  const above = upFrom(folderOf(path));
  const bases = [
    folderOf(path),
    project.cwd,
    ...above,
    ...above.flatMap((folder) => SEARCHED.map((name) => joinPath(folder, name))),
  ];
  return [...spellings].flatMap((spelling) => project.pick(bases.map((base) => joinPath(base, spelling))));
}
