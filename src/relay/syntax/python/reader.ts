import { posix } from "node:path";
import * as z from "zod";
import { baseName, listFolderAndParents, parentFolder, pathFrom } from "../../../core/text/posix-path.ts";
import { isInstalled } from "../../evidence/installed.ts";
import { findIntendedPath } from "../../evidence/paths.ts";
import type { ProjectReader } from "../../evidence/project-reader.ts";
import { Parsed, type Resolution, type SyntaxReader } from "../reader.ts";
import { findMachinePython, runPython } from "./interpreter.ts";
import outlineScript from "./outline.py";

export const python: SyntaxReader = {
  async parse(files, { root }) {
    const interpreter = await findMachinePython(root);
    const input = JSON.stringify(files.map(({ text, line = null, names = [] }) => ({ text, line, names })));
    return (interpreter && (await runPython(interpreter.executable, outlineScript, z.array(Parsed), input))) ?? [];
  },
  resolve: resolveImport,
  correct: correctImport,
  buildSpecifier,
};

/** `sys.path` is not known without running anything, so every folder that commonly is on it counts. */
async function resolveImport(specifier: string, importer: string, project: ProjectReader): Promise<Resolution> {
  const { dots, dotted, bases, pathIn } = parseSpecifier(specifier, importer, project);
  const modules = await indexModules(project);
  const found = bases.map(pathIn).find((path) => modules.has(path));
  if (found !== undefined) {
    const submodules = [...modules.keys()].filter((path) => path !== "" && parentFolder(path) === found).map(baseName);
    const file = modules.get(found);
    return file ? { leadsTo: "file", file, submodules } : { leadsTo: "package" };
  }

  const [top = ""] = dotted.split(".");
  const isOwn = dots !== "" || bases.some((base) => modules.has(posix.join(base, top)));
  return { leadsTo: !isOwn && (await isInstalled(top, parentFolder(importer), project)) ? "package" : "nothing" };
}

async function correctImport(specifier: string, importer: string, project: ProjectReader): Promise<string | undefined> {
  const { dots, dotted, bases, pathIn } = parseSpecifier(specifier, importer, project);
  const modules = [...(await indexModules(project)).keys()];
  for (const base of dotted ? bases : []) {
    const inBase = modules.filter((path) => path.startsWith(base && `${base}/`));
    const meant = findIntendedPath(pathIn(base), inBase);
    if (meant) return dots + toDottedName(base, meant);
  }
  return undefined;
}

/** From the top of the importer's package, or from its own folder when it is in none. */
async function buildSpecifier(file: string, importer: string, project: ProjectReader): Promise<string> {
  const modules = await indexModules(project);
  const outside = listFolderAndParents(parentFolder(importer)).filter(
    (folder) => !modules.get(folder)?.endsWith("__init__.py"),
  );
  const base = outside.find((folder) => file.startsWith(folder && `${folder}/`)) ?? "";
  return toDottedName(base, toModulePath(file)).replace(/^src\./, "");
}

/** The folders that an import may start from, and the path that it means in each. */
function parseSpecifier(
  specifier: string,
  importer: string,
  project: ProjectReader,
): { dots: string; dotted: string; bases: string[]; pathIn(base: string): string } {
  const [, dots = "", dotted = ""] = /^(\.*)(.*)$/.exec(specifier) ?? [];
  const above = listFolderAndParents(parentFolder(importer));
  const searched = new Set([...above, project.cwd].flatMap((folder) => [folder, posix.join(folder, "src")]));
  const bases = dots ? above.slice(dots.length - 1, dots.length) : [...searched];
  return { dots, dotted, bases, pathIn: (base) => [base, ...dotted.split(".")].filter(Boolean).join("/") };
}

const indexes = new WeakMap<string[], Map<string, string | undefined>>();

/** Each importable path with its file. A folder with no `__init__.py` has none. */
async function indexModules(project: ProjectReader): Promise<Map<string, string | undefined>> {
  const files = await project.files();
  const known = indexes.get(files);
  if (known) return known;
  const modules = new Map<string, string | undefined>();
  for (const file of files.filter((path) => path.endsWith(".py"))) {
    for (const folder of listFolderAndParents(parentFolder(file)))
      if (!modules.has(folder)) modules.set(folder, undefined);
    modules.set(toModulePath(file), file);
  }
  indexes.set(files, modules);
  return modules;
}

function toModulePath(file: string): string {
  return file.replace(/(?:(?:^|\/)__init__)?\.py$/, "");
}

function toDottedName(base: string, path: string): string {
  return pathFrom(base, path).replaceAll("/", ".");
}
