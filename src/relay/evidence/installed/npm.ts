import { readdir, readFile, stat } from "node:fs/promises";
import { builtinModules, isBuiltin } from "node:module";
import { dirname, join } from "node:path";
import * as z from "zod";
import { packageOf } from "../../../core/dependencies/names.ts";
import { parseJson } from "../../../core/json.ts";
import type { PackageFact } from "../../../core/protocol/evidence.ts";
import { decodeText } from "../../../core/text/decode.ts";
import { nearest } from "../../../core/text/nearest.ts";
import type { Root } from "../../root.ts";
import type { Survey } from "../survey.ts";

const MAX_MANIFEST_BYTES = 1024 * 1024;
/** It may be outside the root, so nothing but what is plainly a version is taken from it. */
const Versioned = z.object({ version: z.string().regex(/^\d{1,9}\.\d{1,9}\.\d{1,9}(?:[-+][\w.+-]{1,40})?$/) });

/** The version that Node would load from `folder`. Like Node, this follows links and looks above the root. */
export async function installedNpmVersion(root: Root, folder: string, name: string): Promise<string | undefined> {
  if (packageOf(name) !== name) return undefined;
  for (let above = join(root.path, folder); ; above = dirname(above)) {
    const path = join(above, "node_modules", name);
    if (await stat(path).catch(() => undefined)) return (await versionIn(join(path, "package.json"))) ?? "unknown";
    if (dirname(above) === above) return undefined;
  }
}

export async function npmPackageFact(name: string, folder: string, survey: Survey): Promise<PackageFact> {
  const isInstalled = (await installedNpmVersion(survey.root, folder, name)) !== undefined;
  const installed = await namesIn(survey, join(survey.cwd, "node_modules"));
  const isNamesake = (path: string): boolean =>
    `/${path}`.replace(/(?:\/index)?\.[cm]?[jt]sx?$/, "\n").endsWith(`/${name}\n`);
  return {
    name,
    isStandard: isBuiltin(name),
    installedIn: isInstalled ? ["node_modules"] : [],
    localFiles: (await survey.files()).filter(isNamesake).slice(0, 5),
    nearest: nearest(name, [...installed, ...builtinModules]),
  };
}

/** The entries of a folder that is itself inside the root. */
export async function namesIn(survey: Survey, folder: string): Promise<string[]> {
  if ((await survey.kindOf(folder)) !== "folder") return [];
  return readdir(join(survey.root.path, folder)).catch(() => []);
}

async function versionIn(manifest: string): Promise<string | undefined> {
  const stats = await stat(manifest).catch(() => undefined);
  if (!stats?.isFile() || stats.size > MAX_MANIFEST_BYTES) return undefined;
  return parseJson(Versioned, await readFile(manifest).then(decodeText, () => ""))?.version;
}
