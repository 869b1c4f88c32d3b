import { readdir } from "node:fs/promises";
import { join, posix } from "node:path";
import { normalizeDistribution } from "../../../core/dependencies/names.ts";
import type { PackageFact } from "../../../core/protocol/evidence.ts";
import { nearest } from "../../../core/text/nearest.ts";
import { upFrom } from "../../../core/text/posix-path.ts";
import { within } from "../../root.ts";
import { machinePython } from "../../syntax/python/interpreter.ts";
import type { Survey } from "../survey.ts";

const VIRTUALENV_NAME = /env/i;
const DIST_INFO = /^(?<name>.+?)-(?<version>\d[\w.!+]{0,40}?)(?:-py[\d.]+)?\.(?:dist|egg)-info$/;

/** A place where Python packages are installed. Only the names in its folders are read. */
interface Site {
  /** A virtualenv's path, or `system`. */
  label: string;
  entries: string[];
}

/** The virtualenvs from `folder` up to the root, nearest first. */
export async function findVirtualenvs(folder: string, survey: Survey): Promise<string[]> {
  const found: string[] = [];
  for (const above of new Set([...upFrom(folder), ...upFrom(survey.cwd)])) {
    for (const name of (await survey.listFolder(above || ".")).filter((entry) => VIRTUALENV_NAME.test(entry))) {
      if (await survey.firstFile([posix.join(above, name, "pyvenv.cfg")])) found.push(posix.join(above, name));
    }
  }
  return found;
}

const siteCache = new WeakMap<Survey, Promise<Site[]>>();

/** The project's virtualenvs, then the machine's Python. */
export function findSites(folder: string, survey: Survey): Promise<Site[]> {
  const sites = siteCache.get(survey) ?? listSites(folder, survey);
  siteCache.set(survey, sites);
  return sites;
}

export function findVersion({ entries }: Site, distribution: string): string | undefined {
  const wanted = normalizeDistribution(distribution);
  return entries
    .map((entry) => DIST_INFO.exec(entry)?.groups)
    .find((info) => normalizeDistribution(info?.name ?? "") === wanted)?.version;
}

export async function isInstalled(module: string, folder: string, survey: Survey): Promise<boolean> {
  if ((await machinePython(survey.root))?.standardModules.includes(module)) return true;
  return (await findSites(folder, survey)).some((site) => listModules(site).includes(module));
}

export async function inspectPythonModule(name: string, folder: string, survey: Survey): Promise<PackageFact> {
  const sites = await findSites(folder, survey);
  const standard = (await machinePython(survey.root))?.standardModules ?? [];
  const isNamesake = (path: string): boolean =>
    path.endsWith(".py") && (`/${path}`.endsWith(`/${name}.py`) || `/${path}`.includes(`/${name}/`));
  // Suggestions come only from the project's virtualenvs, so as not to reveal what else is installed on the machine.
  const ownSites = sites.filter(({ label }) => label !== "system");
  return {
    name,
    isStandard: standard.includes(name),
    installedIn: sites.filter((site) => listModules(site).includes(name)).map(({ label }) => label),
    localFiles: (await survey.files()).filter(isNamesake).slice(0, 5),
    nearest: nearest(name, [...standard.filter((module) => !module.startsWith("_")), ...ownSites.flatMap(listModules)]),
  };
}

function listModules({ entries }: Site): string[] {
  return entries.flatMap((entry) => /^(\w+)(?:$|\.py$|\..*(?:so|pyd)$)/.exec(entry)?.[1] ?? []);
}

async function listSites(folder: string, survey: Survey): Promise<Site[]> {
  const own = await Promise.all(
    (await findVirtualenvs(folder, survey)).map(async (label) => ({
      label,
      entries: await listEntries(await keepInsideRoot(await listSitePackages(join(survey.root.path, label)), survey)),
    })),
  );
  const python = await machinePython(survey.root);
  const { VIRTUAL_ENV: active } = process.env;
  const isActiveElsewhere = active && within(survey.root.path, active) === undefined;
  const folders = isActiveElsewhere ? await listSitePackages(active) : python?.sitePackages;
  return folders ? [...own, { label: "system", entries: await listEntries(folders) }] : own;
}

async function listSitePackages(virtualenv: string): Promise<string[]> {
  const versions = await listEntries([join(virtualenv, "lib")]);
  const unix = versions.map((version) => join(virtualenv, "lib", version, "site-packages"));
  return [join(virtualenv, "Lib", "site-packages"), ...unix];
}

async function keepInsideRoot(folders: string[], survey: Survey): Promise<string[]> {
  const kinds = await Promise.all(folders.map((folder) => survey.findKind(folder)));
  return folders.filter((_, index) => kinds[index] === "folder");
}

async function listEntries(folders: string[]): Promise<string[]> {
  return (await Promise.all(folders.map((folder) => readdir(folder).catch(() => [])))).flat();
}
