import { isTestFile } from "../../../core/errors/paths/file-kinds.ts";
import { baseName, listFolderAndParents, parentFolder } from "../../../core/text/posix-path.ts";
import { cachePerProject, captureAll, joinPath, type ProjectIndex } from "../project.ts";
import { findModule, resolveSpecifier } from "./javascript-modules.ts";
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
