import { baseName, parentFolder } from "../../../core/text/posix-path.ts";
import { captureAll, joinPath, type ProjectIndex, removeExtension } from "../project.ts";
import { type Language, SLASH_COMMENTS } from "./language.ts";

const INCLUDE = /^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)/gm;
const SOURCE = /\.(?:c|cc|cpp|cxx)$/;

export const c: Language = {
  files: /\.(?:[ch](?:pp|xx)?|cc|hh)$/,
  comments: SLASH_COMMENTS,
  findLoads(path, code, project) {
    const included = captureAll(code, INCLUDE).flatMap((name) =>
      preferNear(project.endingWith(name.replace(/^(?:\.\.?\/)+/, "")), joinPath(parentFolder(path), name)),
    );
    return SOURCE.test(path) ? included : [...included, ...findSources(path, project)];
  },
};

/** The source files that define what a header declares. */
export function findSources(header: string, project: ProjectIndex): string[] {
  const namesakes = project.withStem(removeExtension(baseName(header))).filter((path) => SOURCE.test(path));
  return preferNear(namesakes, header);
}

/** The include path is not known, so a file in another folder counts only if no other file has its name. */
function preferNear(files: string[], expected: string): string[] {
  return files.length === 1 ? files : files.filter((path) => parentFolder(path) === parentFolder(expected));
}
