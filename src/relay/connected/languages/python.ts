import { isTestFile } from "../../../core/errors/paths/file-kinds.ts";
import { listFolderAndParents, parentFolder } from "../../../core/text/posix-path.ts";
import { cachePerProject, captureAll, joinPath, type ProjectIndex } from "../project.ts";
import { HASH_COMMENTS, type Language } from "./language.ts";

const IMPORT = /import\b(?<=^[ \t]*(?:from +([\w.]+) +)?import) *(\([^()]*\)|(?:.*\\\r?\n)*.*)/gm;
const IMPORT_BY_NAME = /(?:import_module|__import__|include)\(["']([\w.]+)["']/g;

export const python: Language = {
  files: /\.py$/,
  comments: HASH_COMMENTS,
  findLoads(path, code, project) {
    const modules = new Set(captureAll(code, IMPORT_BY_NAME));
    for (const [, from, list = ""] of code.matchAll(IMPORT)) {
      const prefix = from === undefined ? "" : from.replace(/\w$/, "$&.");
      for (const name of list.replace(/#.*|\bas +\w+/g, "").match(/[\w.]+|\*/g) ?? []) modules.add(prefix + name);
    }
    // Python puts a script's own folder on its path, even inside a package.
    const beside = code.includes('"__main__"') ? [parentFolder(path)] : [];
    return [
      ...[...modules].flatMap((module) => resolveModule(module, parentFolder(path), project, beside)),
      ...project.above(path, "__init__.py"),
      ...(isTestFile(path) || path.endsWith("conftest.py") ? project.above(path, "conftest.py") : []),
    ];
  },
};

/** The file of each part of a dotted name, as imported in `folder`. The last part may be a function or a class. */
export function resolveModule(module: string, folder: string, project: ProjectIndex, extra: string[] = []): string[] {
  const dots = module.length - module.replace(/^\.+/, "").length;
  const names = module.slice(dots).split(".");
  const bases =
    dots > 0
      ? listFolderAndParents(folder).slice(dots - 1, dots)
      : [...extra, ...listSearchPath(project, folder), ...findPackageHomes(project, names[0])];
  for (const base of bases) {
    const files: string[] = [];
    let path = base;
    for (const name of names) {
      path = path ? `${path}/${name}` : name;
      files.push(...findModuleFiles(project, path));
    }
    if (files.length > 0) return files;
  }
  return [];
}

const findModuleFiles = cachePerProject((project, path) => project.pick([`${path}/__init__.py`, `${path}.py`]));

/** `sys.path` is not known without running anything, so every folder that commonly is on it counts. */
const listSearchPath = cachePerProject((project, folder) => {
  const outside = listFolderAndParents(folder).filter((above) => !project.has(joinPath(above, "__init__.py")));
  return [...new Set([...outside, project.cwd].flatMap((base) => [base, joinPath(base, "src")]))];
});

/** The folders that hold a top-level package of this name, which may be installed from elsewhere in the repository. */
const findPackageHomes = cachePerProject((project, name) =>
  project
    .endingWith(`${name}/__init__.py`)
    .map((file) => parentFolder(parentFolder(file)))
    .filter((home) => !project.has(joinPath(home, "__init__.py"))),
);
