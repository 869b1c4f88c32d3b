import { readFile, stat } from "node:fs/promises";
import { builtinModules, isBuiltin } from "node:module";
import { join } from "node:path";
import * as z from "zod";
import { parsePackageName } from "../../../core/dependencies/names.ts";
import { parseJson } from "../../../core/json.ts";
import type { PackageFact } from "../../../core/protocol/evidence.ts";
import { decodeText } from "../../../core/text/decode.ts";
import { findNearest } from "../../../core/text/nearest.ts";
import type { Root } from "../../root.ts";
import { findUpwards } from "../../runners/paths.ts";
import type { ProjectReader } from "../project-reader.ts";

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
