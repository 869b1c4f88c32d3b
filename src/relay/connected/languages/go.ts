import { parentFolder } from "../../../core/text/posix-path.ts";
import { cachePerProject, captureAll, joinPath, type ProjectIndex } from "../project.ts";
import { type Language, SLASH_COMMENTS } from "./language.ts";

const IMPORT = /^(?:import)?[ \t]*(?:[\w.]+ )?"([\w./~-]+)"/gm;
const EMBED = /^\/\/go:embed (.+)/gm;

export const go: Language = {
  files: /\.go$/,
  comments: new RegExp(`(?!//go:)${SLASH_COMMENTS.source}`, "gm"),
  async findLoads(path, code, project) {
    const modules = await listModules(project);
    const imported = captureAll(code, IMPORT).flatMap((name) =>
      modules.flatMap(({ module, folder }) =>
        `${name}/`.startsWith(`${module}/`) ? joinPath(folder, name.slice(module.length)) : [],
      ),
    );
    const embedded = captureAll(code, EMBED)
      .flatMap((list) => list.trim().split(" "))
      .map((pattern) => joinPath(parentFolder(path), pattern.replace(/\/\*[^/]*$/, "")))
      .flatMap((place) => (project.has(place) ? place : project.inFolder(place)));
    return [...[parentFolder(path), ...imported].flatMap((folder) => listGoPackage(folder, project)), ...embedded];
  },
};

export function listGoPackage(folder: string, project: ProjectIndex): string[] {
  return project.inFolder(folder).filter((path) => /(?<!_test)\.go$/.test(path));
}

const listModules = cachePerProject(async (project) => {
  const modules: { module: string; folder: string }[] = [];
  for (const file of project.endingWith("go.mod")) {
    const names = captureAll((await project.read(file)).join("\n"), /^module +"?([^\s"]+)/gm);
    modules.push(...names.map((module) => ({ module, folder: parentFolder(file) })));
  }
  return modules;
});
