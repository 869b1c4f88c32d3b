import { parentFolder } from "../../../core/text/posix-path.ts";
import { cachePerProject, captureAll, joinPath, type ProjectIndex, removeExtension } from "../project.ts";
import { type Language, SLASH_COMMENTS } from "./language.ts";

const MOD = /\bmod (\w+);/g;
const USE = /\buse [\w\s:{},*]{1,2000}/g;
const QUALIFIER = /\b([a-z_]\w*)::/g;

export const rust: Language = {
  files: /\.rs$/,
  comments: SLASH_COMMENTS,
  async findLoads(path, code, project) {
    const folder = parentFolder(path);
    const declared = captureAll(code, MOD).flatMap((name) =>
      [removeExtension(path), folder].flatMap((base) => findModule(joinPath(base, name), project)),
    );
    const crate = findCrate(path, project);
    const crates = await listCrates(project);
    const names = new Set([...captureAll(captureAll(code, USE).join(), /\w+/g), ...captureAll(code, QUALIFIER)]);
    const isInCrate = (file: string): boolean => findCrate(file, project) === crate && /(?:^|\/)src\//.test(file);
    const used = [...names].flatMap((name) => [
      ...[...project.endingWith(`${name}.rs`), ...project.endingWith(`${name}/mod.rs`)].filter(isInCrate),
      ...project.pick(crates.get(name) ?? []),
    ]);
    // An indented `use super` is in a module of this same file.
    const parent = /^(?:pub )?use super::/m.test(code) ? findModule(folder, project) : [];
    const fromCrate = captureAll(code, /\bcrate::\{?(\w+)/g);
    const usesTop = fromCrate.some((name) => findModule(joinPath(crate, "src", name), project).length === 0);
    return [...declared, ...used, ...parent, ...(usesTop ? findModule(joinPath(crate, "src"), project) : [])];
  },
};

function findModule(path: string, project: ProjectIndex): string[] {
  return project.pick([`${path}.rs`, `${path}/mod.rs`, `${path}/lib.rs`, `${path}/main.rs`]);
}

function findCrate(path: string, project: ProjectIndex): string {
  return parentFolder(project.above(path, "Cargo.toml")[0] ?? "");
}

/** The library of each crate in the project, by the name that code uses for it. */
const listCrates = cachePerProject(async (project) => {
  const crates = new Map<string, string[]>();
  for (const file of project.endingWith("Cargo.toml")) {
    for (const name of captureAll((await project.read(file)).join("\n"), /^name *= *"([\w-]+)"/gm))
      crates.set(name.replaceAll("-", "_"), [joinPath(parentFolder(file), "src/lib.rs")]);
  }
  return crates;
});
