import { readdir, readFile, stat } from "node:fs/promises";
import { builtinModules, isBuiltin } from "node:module";
import { join, posix } from "node:path";
import * as z from "zod";
import { normalizeDistribution, parsePackageName } from "../../core/dependencies/names.ts";
import { parseJson } from "../../core/json.ts";
import type { PackageFact } from "../../core/protocol/evidence.ts";
import { decodeText } from "../../core/text/decode.ts";
import { findNearest } from "../../core/text/nearest.ts";
import { listFolderAndParents } from "../../core/text/posix-path.ts";
import { type Root, relativeInside } from "../root.ts";
import { findUpwards } from "../runners/paths.ts";
import { findMachinePython } from "../syntax/python/interpreter.ts";
import type { ProjectReader } from "./project-reader.ts";

const MAX_MANIFEST_BYTES = 1024 * 1024;
/** The manifest may be outside the root, so only a well-formed version is taken from it. */
const Versioned = z.object({ version: z.string().regex(/^\d{1,9}\.\d{1,9}\.\d{1,9}(?:[-+][\w.+-]{1,40})?$/) });

/** The version that Node would load from `folder`. Like Node, this follows links and looks above the root. */
export async function findInstalledNpmVersion(root: Root, folder: string, name: string): Promise<string | undefined> {
  if (parsePackageName(name) !== name) return undefined;
  const installed = findUpwards(join(root.path, folder), join("node_modules", name));
  return installed && ((await readVersion(join(installed, "package.json"))) ?? "unknown");
}

export async function inspectNpmPackage(name: string, folder: string, project: ProjectReader): Promise<PackageFact> {
  const isInstalled = (await findInstalledNpmVersion(project.root, folder, name)) !== undefined;
  const installed = await project.listFolder(join(project.cwd, "node_modules"));
  const isNamesake = (path: string): boolean =>
    `/${path}`.replace(/(?:\/index)?\.[cm]?[jt]sx?$/, "\n").endsWith(`/${name}\n`);
  return {
    name,
    isStandard: isBuiltin(name),
    installedIn: isInstalled ? ["node_modules"] : [],
    localFiles: (await project.files()).filter(isNamesake).slice(0, 5),
    nearest: findNearest(name, [...installed, ...builtinModules]),
  };
}

async function readVersion(manifest: string): Promise<string | undefined> {
  const stats = await stat(manifest).catch(() => undefined);
  if (!stats?.isFile() || stats.size > MAX_MANIFEST_BYTES) return undefined;
  return parseJson(Versioned, await readFile(manifest).then(decodeText, () => ""))?.version;
}

const VIRTUALENV_NAME = /env/i;
const DIST_INFO = /^(?<name>.+?)-(?<version>\d[\w.!+]{0,40}?)(?:-py[\d.]+)?\.(?:dist|egg)-info$/;

/** A place where Python packages are installed. Only the names in its folders are read. */
interface Site {
  /** A virtualenv's path, or `system`. */
  label: string;
  entries: string[];
}

/** The virtualenvs from `folder` up to the root, nearest first. */
export async function findVirtualenvs(folder: string, project: ProjectReader): Promise<string[]> {
  const found: string[] = [];
  for (const above of new Set([...listFolderAndParents(folder), ...listFolderAndParents(project.cwd)])) {
    for (const name of (await project.listFolder(above || ".")).filter((entry) => VIRTUALENV_NAME.test(entry))) {
      if (await project.firstFile([posix.join(above, name, "pyvenv.cfg")])) found.push(posix.join(above, name));
    }
  }
  return found;
}

const siteCache = new WeakMap<ProjectReader, Promise<Site[]>>();

/** The project's virtualenvs, then the machine's Python. */
export function findSites(folder: string, project: ProjectReader): Promise<Site[]> {
  const sites = siteCache.get(project) ?? listSites(folder, project);
  siteCache.set(project, sites);
  return sites;
}

export function findVersion({ entries }: Site, distribution: string): string | undefined {
  const wanted = normalizeDistribution(distribution);
  const infos = entries.map((entry) => DIST_INFO.exec(entry)?.groups);
  return infos.find((info) => normalizeDistribution(info?.name ?? "") === wanted)?.version;
}

export async function isInstalled(module: string, folder: string, project: ProjectReader): Promise<boolean> {
  if ((await findMachinePython(project.root))?.standardModules.includes(module)) return true;
  return (await findSites(folder, project)).some((site) => listModules(site).includes(module));
}

export async function inspectPythonModule(name: string, folder: string, project: ProjectReader): Promise<PackageFact> {
  const sites = await findSites(folder, project);
  const standard = (await findMachinePython(project.root))?.standardModules ?? [];
  const isNamesake = (path: string): boolean =>
    path.endsWith(".py") && (`/${path}`.endsWith(`/${name}.py`) || `/${path}`.includes(`/${name}/`));
  // Suggestions come only from the project's virtualenvs, so as not to reveal what else is installed on the machine.
  const ownSites = sites.filter(({ label }) => label !== "system");
  const publicModules = standard.filter((module) => !module.startsWith("_"));
  return {
    name,
    isStandard: standard.includes(name),
    installedIn: sites.filter((site) => listModules(site).includes(name)).map(({ label }) => label),
    localFiles: (await project.files()).filter(isNamesake).slice(0, 5),
    nearest: findNearest(name, [...publicModules, ...ownSites.flatMap(listModules)]),
  };
}

function listModules({ entries }: Site): string[] {
  return entries.flatMap((entry) => /^(\w+)(?:$|\.py$|\..*(?:so|pyd)$)/.exec(entry)?.[1] ?? []);
}

async function listSites(folder: string, project: ProjectReader): Promise<Site[]> {
  const readSite = async (label: string): Promise<Site> => {
    const folders = await keepInsideRoot(await listSitePackages(join(project.root.path, label)), project);
    return { label, entries: await listEntries(folders) };
  };
  const own = await Promise.all((await findVirtualenvs(folder, project)).map(readSite));
  const python = await findMachinePython(project.root);
  const { VIRTUAL_ENV: active } = process.env;
  const isActiveElsewhere = active && relativeInside(project.root.path, active) === undefined;
  const folders = isActiveElsewhere ? await listSitePackages(active) : python?.sitePackages;
  return folders ? [...own, { label: "system", entries: await listEntries(folders) }] : own;
}

async function listSitePackages(virtualenv: string): Promise<string[]> {
  const versions = await listEntries([join(virtualenv, "lib")]);
  const unix = versions.map((version) => join(virtualenv, "lib", version, "site-packages"));
  return [join(virtualenv, "Lib", "site-packages"), ...unix];
}

async function keepInsideRoot(folders: string[], project: ProjectReader): Promise<string[]> {
  const kinds = await Promise.all(folders.map((folder) => project.findKind(folder)));
  return folders.filter((_, index) => kinds[index] === "folder");
}

async function listEntries(folders: string[]): Promise<string[]> {
  return (await Promise.all(folders.map((folder) => readdir(folder).catch(() => [])))).flat();
}
