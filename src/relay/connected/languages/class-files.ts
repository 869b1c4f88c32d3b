import { isTestFile } from "../../../core/errors/paths/file-kinds.ts";
import { baseName, listFolderAndParents, parentFolder } from "../../../core/text/posix-path.ts";
import { captureAll, joinPath, type ProjectIndex } from "../project.ts";
import { HASH_COMMENTS, type Language, SLASH_COMMENTS } from "./language.ts";

const CLASS_NAME = /\b[A-Z]\w*/g;
const STRING = /"[^"\n]*"/g;
const PACKAGE = /^(?:package|import) (?![\w.]*\.[A-Z])(\w+(?:\.\w+)*)/gm;
const REQUIRE = /\b(?:require(?:_relative)?|load)[ (]+["']([\w./-]+)["']/g;

/** Languages in which a class is in a file of its name, and is often used with no import. */
export const classFiles: Language = {
  files: /\.(?:java|kt|scala|groovy|cs|swift|php)$/,
  comments: SLASH_COMMENTS,
  findLoads(path, code, project) {
    const classes = findClasses(
      captureAll(code.replace(STRING, ""), CLASS_NAME),
      classFiles.files,
      path,
      code,
      project,
    );
    return path.endsWith(".kt") ? [...classes, ...findKotlinPackages(path, code, project)] : classes;
  },
};

export const ruby: Language = {
  files: /\.(?:rb|rake)$/,
  comments: HASH_COMMENTS,
  findLoads(path, code, project) {
    const bases = listFolderAndParents(parentFolder(path)).flatMap((folder) => [folder, joinPath(folder, "lib")]);
    const required = captureAll(code, REQUIRE).flatMap((name) =>
      project.pick(bases.map((base) => joinPath(base, name.replace(/(?:\.rb)?$/, ".rb")))),
    );
    // Rails loads `LineItem` from line_item.rb when it is first used.
    const autoloaded = captureAll(code.replace(STRING, ""), CLASS_NAME).map((name) =>
      name.replace(/(?<=[a-z\d])[A-Z]/g, "_$&").toLowerCase(),
    );
    return [...required, ...findClasses(autoloaded, ruby.files, path, code, project)];
  },
};

/** Of several files with a class's name, only those in the code's folder or in a package that it names count. */
function findClasses(stems: string[], files: RegExp, path: string, code: string, project: ProjectIndex): string[] {
  const words = new Set(code.toLowerCase().match(/\w+/g));
  const isInScope = (file: string): boolean =>
    parentFolder(file) === parentFolder(path) || words.has(baseName(parentFolder(file)).toLowerCase());
  return stems.flatMap((stem) => {
    const namesakes = project.withStem(stem).filter((file) => files.test(file));
    return namesakes.length === 1 ? namesakes : namesakes.filter(isInScope);
  });
}

/** A Kotlin function may be in any file of its package. */
function findKotlinPackages(path: string, code: string, project: ProjectIndex): string[] {
  const module = /^(?:.*\/)?src(?=\/)/.exec(path)?.[0] ?? "src";
  return captureAll(code, PACKAGE)
    .map((name) => name.replaceAll(".", "/"))
    .flatMap((folder) => [folder, parentFolder(folder)])
    .flatMap((folder) => ["main/kotlin", "main/java"].map((sources) => joinPath(module, sources, folder)))
    .concat(parentFolder(path))
    .flatMap((folder) => project.inFolder(folder))
    .filter((file) => file.endsWith(".kt") && !isTestFile(file));
}
