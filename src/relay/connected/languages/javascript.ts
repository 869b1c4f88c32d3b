import { isBuiltin } from "node:module";
import { parse } from "jsonc-parser";
import * as z from "zod";
import { parsePackageName } from "../../../core/dependencies/names.ts";
import { isTestFile } from "../../../core/errors/paths/file-kinds.ts";
import { isTooDeep, parseJson } from "../../../core/json.ts";
import { baseName, listFolderAndParents, parentFolder } from "../../../core/text/posix-path.ts";
import { cachePerProject, captureAll, joinPath, type ProjectIndex } from "../project.ts";
import { type Language, SLASH_COMMENTS } from "./language.ts";

const SPECIFIER =
  /(?:\bfrom|\bimport|quire(?:\.resolve)?|(?:require|import)Actual)\s{0,20}(?:\(\s{0,40})?["'`]([^"'`\n]{1,300})["'`]/g;
/** As in import(`./locales/${name}.js`). */
const TEMPLATE = /^(?<folder>\.[^$]*\/)(?<start>[^$/]*)\$\{[^}]*\}(?<end>[^$/]*)$/;
const RUNNER_SETTINGS = /^(?:(?:vite|vitest|jest)\.config\.\w+|\.mocharc\.\w+|package\.json)$/;
const SETUP_FILES = /\b(?:setupFiles\w{0,10}|globalSetup)["']?: {0,9}(\[[^\]]{0,1000}\]|["'].{0,300})/g;

export const javascript: Language = {
  files: /\.(?:[cm]?[jt]sx?|vue|svelte|astro)$/,
  comments: SLASH_COMMENTS,
  async findLoads(path, code, project) {
    const folder = parentFolder(path);
    const loads = await Promise.all([
      ...captureAll(code, SPECIFIER).map(
        (specifier) => expandTemplate(specifier, folder, project) ?? resolveSpecifier(specifier, path, project),
      ),
      ...(isTestFile(path) ? listFolderAndParents(folder).map((above) => findSetupFiles(project, above)) : []),
    ]);
    return [...loads.flat(), ...project.pick([joinPath(folder, "__snapshots__", `${baseName(path)}.snap`)])];
  },
};

function expandTemplate(specifier: string, from: string, project: ProjectIndex): string[] | undefined {
  const { folder, start = "", end = "" } = TEMPLATE.exec(specifier)?.groups ?? {};
  if (folder === undefined) return undefined;
  return project
    .inFolder(joinPath(from, folder))
    .filter((path) => baseName(path).startsWith(start) && path.endsWith(end) && !isTestFile(path));
}

/** What the test runner that is set up in a folder loads before each test. */
const findSetupFiles = cachePerProject(async (project, folder) => {
  const settings = project.inFolder(folder).filter((path) => RUNNER_SETTINGS.test(baseName(path)));
  const texts = await Promise.all(settings.map((path) => project.read(path)));
  return captureAll(texts.flat().join("\n"), SETUP_FILES)
    .flatMap((list) => captureAll(list, /["'](?:<rootDir>\/)?([\w./-]+)["']/g))
    .flatMap((path) => findModule(joinPath(folder, path), project));
});

const EXTENSIONS = [".js", ".ts", ".tsx", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".json", ".vue", ".d.ts"];
const BUILD_FOLDER = /(?<=^|\/)(?:dist|build|out|lib)(?:\/(?:esm|cjs))?\//;
/** What the common frameworks mean by these, with no setting in the project's own files. */
const USUAL_ALIASES = { "@/*": ["src/*", "*"], "~/*": ["src/*", "app/*", "*"], "$lib/*": ["src/lib/*"] };
const MAX_PACKAGES = 500;
const MAX_EXTENDED = 8;

const Table = z.record(z.string(), z.unknown());
const PackageJson = z.object({
  name: z.string().optional(),
  main: z.unknown().optional(),
  module: z.unknown().optional(),
  exports: z.unknown().optional(),
  imports: Table.catch({}),
  scripts: z.record(z.string(), z.string()).catch({}),
});
const TsConfig = z.object({
  extends: z.unknown().optional(),
  compilerOptions: z.object({ baseUrl: z.string().optional(), paths: Table.optional() }).catch({}),
});

export const readPackage = cachePerProject(async (project, folder) =>
  (await project.read(joinPath(folder, "package.json")))
    .flatMap((text) => parseJson(PackageJson, text) ?? [])
    .filter((manifest) => !isTooDeep(manifest)),
);

async function resolveSpecifier(written: string, importer: string, project: ProjectIndex): Promise<string[]> {
  const specifier = written.replace(/\?.*/, "");
  if (isBuiltin(specifier)) return [];
  if (/^\.\.?(?:\/|$)/.test(specifier)) return resolvePath(joinPath(parentFolder(importer), specifier), project);

  const home = parentFolder(project.above(importer, "package.json")[0] ?? "");
  const above = listFolderAndParents(parentFolder(importer));
  const aliases = await Promise.all(above.map((folder) => readAliases(project, folder)));
  const imports = (await readPackage(project, home)).map((manifest) => ({ base: home, table: manifest.imports }));
  const aliased = [...imports, ...aliases.flat(), { base: home, table: USUAL_ALIASES }]
    .flatMap(({ base, table }) => lookUp(table, specifier).map((target) => findModule(joinPath(base, target), project)))
    .find((files) => files.length > 0);
  if (aliased) return aliased;

  const name = parsePackageName(specifier) ?? "";
  const folder = (await listPackages(project)).get(name);
  return folder === undefined ? [] : findExport(folder, `.${specifier.slice(name.length)}`, project);
}

/** A file, or a folder with a package.json or an index. */
export async function resolvePath(path: string, project: ProjectIndex): Promise<string[]> {
  const isPackage = project.has(joinPath(path, "package.json"));
  return isPackage ? findExport(path, ".", project) : findModule(path, project);
}

/** The file that a path means, or for build output, the source that it is commonly built from. */
export function findModule(path: string, project: ProjectIndex): string[] {
  const places = new Set([path, path.replace(BUILD_FOLDER, "src/"), path.replace(BUILD_FOLDER, "")]);
  const candidates = [...places].flatMap((place) => [
    place,
    // TypeScript imports a source file by the name of what it compiles to.
    ...[".$1ts", ".ts", ".tsx", ".d.ts"].map((ending) => place.replace(/\.([cm]?)jsx?$/, ending)),
    ...EXTENSIONS.map((extension) => place + extension),
    ...EXTENSIONS.map((extension) => `${place && `${place}/`}index${extension}`),
  ]);
  return project.pick(candidates);
}

async function findExport(folder: string, subpath: string, project: ProjectIndex): Promise<string[]> {
  const targets = (await readPackage(project, folder)).flatMap(({ exports, main, module }) => {
    const table = Table.safeParse(exports).data ?? {};
    const hasSubpaths = Object.keys(table).some((key) => key.startsWith("."));
    const exported = lookUp(hasSubpaths ? table : { ".": exports }, subpath);
    return subpath === "." ? [...exported, ...listStrings([main, module])] : exported;
  });
  const files = targets.flatMap((target) => findModule(joinPath(folder, target), project));
  return files.length > 0 ? files : findModule(joinPath(folder, subpath), project);
}

/** Looks in a table such as `paths` or `exports`, whose keys may hold one `*`. Every condition counts. */
function lookUp(table: Record<string, unknown>, specifier: string): string[] {
  return Object.entries(table).flatMap(([key, targets]) => {
    const [start = "", end] = key.split("*");
    if (end === undefined) return key === specifier ? listStrings(targets) : [];
    if (!specifier.startsWith(start) || !specifier.endsWith(end)) return [];
    const starred = specifier.slice(start.length, specifier.length - end.length);
    return listStrings(targets).map((target) => target.split("*").join(starred));
  });
}

function listStrings(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(listStrings) : [];
}

/** The folder of each package in the project, by its name. */
const listPackages = cachePerProject(async (project) => {
  const folders = new Map<string, string>();
  for (const folder of project.endingWith("package.json").slice(0, MAX_PACKAGES).map(parentFolder)) {
    for (const { name } of await readPackage(project, folder)) if (name) folders.set(name, folder);
  }
  return folders;
});

/** The path aliases in a folder's TypeScript settings, and in the settings that they extend. */
const readAliases = cachePerProject(async (project, folder) => {
  const aliases: { base: string; table: Record<string, unknown> }[] = [];
  const files = new Set(project.inFolder(folder).filter((path) => /(?:^|\/)[jt]sconfig[\w.]*\.json$/.test(path)));
  for (const file of files) {
    for (const text of await project.read(file)) {
      const config = TsConfig.safeParse(parse(text)).data;
      const { baseUrl, paths = {} } = config?.compilerOptions ?? {};
      const table = baseUrl === undefined ? paths : { ...paths, "*": [paths["*"], "*"] };
      aliases.push({ base: joinPath(parentFolder(file), baseUrl ?? ""), table });
      for (const other of files.size < MAX_EXTENDED ? listStrings(config?.extends) : [])
        files.add(joinPath(parentFolder(file), other.replace(/(?:\.json)?$/, ".json")));
    }
  }
  return aliases;
});
