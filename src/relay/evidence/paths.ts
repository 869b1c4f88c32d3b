import { access, constants } from "node:fs/promises";
import { join, resolve } from "node:path";
import { ignoreFailure } from "../../core/failure.ts";
import type { PathFact } from "../../core/protocol/evidence.ts";
import { findNearest } from "../../core/text/nearest.ts";
import { baseName, listFolderAndParents, parentFolder } from "../../core/text/posix-path.ts";
import { readGranted } from "../files/read-grant.ts";
import { isSecretPath } from "../files/secret-files.ts";
import { relativeInside } from "../root.ts";
import type { ProjectReader } from "./project-reader.ts";

const MAX_NAMESAKES = 5;

/** Undefined for a path outside the root or among the secret files, so that an error cannot be used to explore. */
export async function inspectPath(asked: string, project: ProjectReader): Promise<PathFact | undefined> {
  const { root, cwd } = project;
  const absolute = resolve(root.path, cwd, asked.replaceAll("\\", "/"));
  const path = relativeInside(root.path, absolute) ?? relativeInside(root.typedPath, absolute);
  if (path === undefined || isSecretPath(path)) return undefined;

  const kind = await project.findKind(path || ".");
  if (kind === undefined) return { asked, path, kind: "missing", ...(await suggestAlternatives(path, project)) };
  const may = (mode: number): Promise<boolean> =>
    access(join(root.path, path), mode).then(
      () => true,
      () => false,
    );
  const start =
    kind === "file" ? (await readGranted(root, path).catch(ignoreFailure))?.bytes.subarray(0, 200) : undefined;
  return {
    asked,
    path,
    kind,
    isExecutable: await may(constants.X_OK),
    isReadable: await may(constants.R_OK),
    isWritable: await may(constants.W_OK),
    hasCrlfShebang: /^#![^\n]*\r\n/.test(new TextDecoder().decode(start)),
  };
}

/** The existing path that differs from this one by a typo in one name, or only in case. */
export function findIntendedPath(path: string, real: string[]): string | undefined {
  const names = path.split("/");
  const sameDepth = real.map((other) => other.split("/")).filter(({ length }) => length === names.length);
  const isSame = (name: string, depth: number): boolean => name.toLowerCase() === names[depth]?.toLowerCase();
  const recased = sameDepth.find((other) => other.every(isSame) && other.join("/") !== path);
  if (recased) return recased.join("/");

  const found = names.flatMap((name, depth) => {
    const rivals = sameDepth.filter((other) => other.every((each, at) => at === depth || isSame(each, at)));
    const rivalNames = rivals.map((other) => other[depth] ?? "");
    const meant = findNearestFileName(name, rivalNames);
    return rivals.filter((other) => other[depth] === meant).map((other) => other.join("/"));
  });
  return found.length === 1 ? found[0] : undefined;
}

/** The stem or the extension must be exact, or a long extension would allow a short name too many typos. */
function findNearestFileName(name: string, candidates: string[]): string | undefined {
  const [stem, extension] = splitExtension(name);
  const parts = candidates.map(splitExtension);
  const stems = parts.flatMap(([other, ending]) => (ending === extension ? other : []));
  const extensions = parts.flatMap(([other, ending]) => (other === stem ? ending : []));
  const [meantStem, meantExtension] = [findNearest(stem, stems), findNearest(extension, extensions)];
  return meantStem ? meantStem + extension : meantExtension && stem + meantExtension;
}

function splitExtension(name: string): [stem: string, extension: string] {
  const dot = name.lastIndexOf(".");
  return dot > 0 ? [name.slice(0, dot), name.slice(dot)] : [name, ""];
}

async function suggestAlternatives(path: string, project: ProjectReader): Promise<Partial<PathFact>> {
  const files = await project.files();
  const folders = [...new Set(files.map(parentFolder))];
  let existingFolder = "";
  for (const folder of listFolderAndParents(parentFolder(path)).toReversed().slice(1)) {
    if ((await project.findKind(folder)) === "folder") existingFolder = folder;
  }
  const misspeltFrom = findIntendedPath(path, files) ?? findIntendedPath(path, folders);
  const namesakes = [...files, ...folders].filter((file) => file !== path && baseName(file) === baseName(path));
  return { existingFolder, misspeltFrom, namesakes: namesakes.slice(0, MAX_NAMESAKES) };
}
