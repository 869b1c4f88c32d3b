import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { isDependency } from "../../core/errors/paths/file-kinds.ts";
import { Failure } from "../../core/failure.ts";
import type { Dependency, Environment, Manifest } from "../../core/protocol/evidence.ts";
import { baseName, listFolderAndParents, parentFolder } from "../../core/text/posix-path.ts";
import { shorten } from "../../core/text/printable.ts";
import { findVirtualenvs } from "./installed.ts";
import { type Declared, MANIFEST_FORMATS, type ManifestFormat } from "./manifests.ts";
import type { ProjectReader } from "./project-reader.ts";

const LOCKFILES = "package-lock.json pnpm-lock.yaml yarn.lock bun.lock uv.lock poetry.lock Pipfile.lock Cargo.lock";
const MAX_MANIFESTS = 8;
const MAX_DEPENDENCIES = 300;
/** How far down to look, when no folder above the failure has a manifest. */
const MAX_DEPTH = 3;

/** What the project declares and has installed, seen from `folder` and from where the command ran. */
export async function gatherEnvironment(folder: string, project: ProjectReader): Promise<Environment> {
  const above = [...new Set([...listFolderAndParents(folder), ...listFolderAndParents(project.cwd)])];
  above.sort((a, b) => b.length - a.length);
  const listPresent = (...names: string[]): string[] =>
    above
      .flatMap((each) => names.map((name) => posix.join(each, name)))
      .filter((path) => existsSync(join(project.root.path, path)));

  const paths = await listManifests(above, project);
  const read = await Promise.all(paths.map(([path, format], index) => readManifest(path, format, index, project)));
  return {
    cwd: project.cwd,
    manifests: read.map(({ manifest }) => manifest),
    dependencies: read.flatMap(({ dependencies }) => dependencies),
    lockfiles: listPresent(...LOCKFILES.split(" ")),
    virtualenvs: await findVirtualenvs(folder, project),
    hasNodeModules: listPresent("node_modules").length > 0,
    hasEnvFile: listPresent(".env").length > 0,
    platform: process.platform,
  };
}

async function listManifests(above: string[], project: ProjectReader): Promise<[string, ManifestFormat][]> {
  const all = (await project.files()).flatMap((path): [string, ManifestFormat][] => {
    const format = MANIFEST_FORMATS.find(({ fileName }) => fileName.test(baseName(path)));
    return format && !isDependency(path) ? [[path, format]] : [];
  });
  const nearest = above.flatMap((folder) => all.filter(([path]) => parentFolder(path) === folder));
  const found = nearest.length > 0 ? nearest : all.filter(([path]) => path.split("/").length <= MAX_DEPTH);
  // One more than the limit is kept, so that the answer can say that some were skipped.
  return found.slice(0, MAX_MANIFESTS + 1);
}

async function readManifest(
  path: string,
  format: ManifestFormat,
  index: number,
  project: ProjectReader,
): Promise<{ manifest: Manifest; dependencies: Dependency[] }> {
  const { ecosystem } = format;
  const skipped: Declared = { dependencies: [], unread: "It and any further manifests were skipped." };
  const { dependencies, ...details } = index < MAX_MANIFESTS ? await readDeclared(path, format, project) : skipped;
  if (dependencies.length > MAX_DEPENDENCIES)
    details.unread = `Only its first ${MAX_DEPENDENCIES} dependencies were read.`;

  const installed = await format.installed?.(parentFolder(path), project);
  const listed = dependencies.slice(0, MAX_DEPENDENCIES).map(async ([name, declared]) => ({
    name: shorten(name, 100),
    ecosystem,
    manifest: path,
    declared: shorten(declared, 60),
    installed: await installed?.(name),
  }));
  return { manifest: { path, ecosystem, ...details }, dependencies: await Promise.all(listed) };
}

async function readDeclared(path: string, format: ManifestFormat, project: ProjectReader): Promise<Declared> {
  try {
    return format.read((await project.read(path)).lines.join("\n"));
  } catch (error) {
    return { dependencies: [], unread: error instanceof Failure ? error.message : "It does not parse." };
  }
}
