import { isBuiltin } from "node:module";
import { posix } from "node:path";
import * as z from "zod";
import { parsePackageName } from "../../../core/dependencies/names.ts";
import { getErrorMessage } from "../../../core/failure.ts";
import { baseName, explicitPathFrom, listFolderAndParents, parentFolder } from "../../../core/text/posix-path.ts";
import { findInstalledNpmVersion } from "../../evidence/installed.ts";
import { findIntendedPath } from "../../evidence/paths.ts";
import type { ProjectReader } from "../../evidence/project-reader.ts";
import type { Code, Parsed, Resolution, SyntaxReader } from "../reader.ts";
import { readModules, readNames } from "./outline.ts";
import { parseSource } from "./tree.ts";

const Located = z.object({ loc: z.object({ line: z.number() }) });

const EXTENSIONS = [".js", ".ts", ".tsx", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".json", ".d.ts"];
/** Loading these to list their functions has no effect and prints no warning. */
const QUIET_MODULES = /^(?:node:)?(?:assert|child_process|crypto|events|fs|https?|os|path|url|util|zlib)(?:\/\w+)?$/;
const RELATIVE = /^\.\.?(?:\/|$)/;
const CODE_ENDING = /(?:\.d)?\.(?:[cm]?[jt]sx?|json)$/;

export const javascript: SyntaxReader = {
  parse: async (files) => files.map(parseOne),
  resolve: resolveImport,
  correct: correctImport,
  buildSpecifier,
};

function parseOne(code: Code): Parsed {
  try {
    const file = parseSource(code.path, code.text);
    return { ...readNames(file, code), ...readModules(file, code.path) };
  } catch (error) {
    const line = Located.safeParse(error).data?.loc.line ?? 1;
    return { problem: getErrorMessage(error).replace(/\.? \(\d+:\d+\)$/, ""), line };
  }
}

/** Resolves as leniently as any bundler or runtime does, so that `nothing` means that none of them would find it. */
async function resolveImport(specifier: string, importer: string, project: ProjectReader): Promise<Resolution> {
  if (!RELATIVE.test(specifier)) return resolveBare(specifier, importer, project);
  const folder = parentFolder(importer);
  const path = resolvePath(specifier, importer);
  if (path.startsWith("../")) return { leadsTo: "unknown" };

  const file = await project.firstFile([
    path,
    // TypeScript imports a source file by the name of what it compiles to.
    ...[path.replace(/\.([cm]?)js(x?)$/, ".$1ts$2"), path.replace(/\.js$/, ".tsx")],
    ...EXTENSIONS.map((extension) => path + extension),
    ...EXTENSIONS.map((extension) => posix.join(path, `index${extension}`)),
  ]);
  if (file) return { leadsTo: "file", file, corrected: explicitPathFrom(folder, toCompiledName(file)) };
  if (await project.firstFile([`${path}/package.json`])) return { leadsTo: "package" };
  return { leadsTo: "nothing" };
}

async function correctImport(specifier: string, importer: string, project: ProjectReader): Promise<string | undefined> {
  const meant = RELATIVE.test(specifier)
    ? await guessFile(resolvePath(specifier, importer), project)
    : await findFileAbove(specifier, importer, project);
  return meant && matchImportStyle(specifier, explicitPathFrom(parentFolder(importer), meant));
}

async function buildSpecifier(file: string, importer: string, project: ProjectReader): Promise<string> {
  const path = explicitPathFrom(parentFolder(importer), file);
  const { lines } = await project.read(importer);
  const example = /["'](\.\.?\/[^"']*)["']/.exec(lines.filter((line) => /\b(?:from|require)\b/.test(line)).join("\n"));
  return matchImportStyle(example?.[1] ?? "./any.js", path);
}

async function resolveBare(specifier: string, importer: string, project: ProjectReader): Promise<Resolution> {
  if (isBuiltin(specifier)) {
    const members = QUIET_MODULES.test(specifier) ? Object.keys(process.getBuiltinModule(specifier) ?? {}) : [];
    return { leadsTo: "package", members };
  }
  const name = parsePackageName(specifier);
  if (name === undefined) return { leadsTo: specifier.startsWith("node:") ? "nothing" : "unknown" };
  if (await findInstalledNpmVersion(project.root, parentFolder(importer), name)) return { leadsTo: "package" };

  const configs = listFolderAndParents(parentFolder(importer)).flatMap((folder) =>
    ["tsconfig.json", "tsconfig.base.json", "jsconfig.json"].map((file) => posix.join(folder, file)),
  );
  const hasAliases = (await project.readAllowed(configs)).some(({ lines }) => /"(?:paths|baseUrl)"/.test(lines.join()));
  return { leadsTo: hasAliases ? "unknown" : "nothing" };
}

/** A bare specifier that is really a path, from the importer's folder or one above it. */
async function findFileAbove(specifier: string, importer: string, project: ProjectReader): Promise<string | undefined> {
  for (const folder of listFolderAndParents(parentFolder(importer))) {
    const { file } = await resolveImport(`./${specifier}`, posix.join(folder, baseName(importer)), project);
    if (file && file !== importer) return file;
  }
  return undefined;
}

function resolvePath(specifier: string, importer: string): string {
  return posix.join(parentFolder(importer), specifier.replace(/[?#].*/, "")).replace(/\/$/, "");
}

/** The file whose path differs by a typo, or else the only one with that name. */
async function guessFile(path: string, project: ProjectReader): Promise<string | undefined> {
  const removeEnding = (file: string): string => file.replace(CODE_ENDING, "").replace(/\/index$/, "");
  const byStem = new Map((await project.files()).map((file) => [removeEnding(file), file]));
  const stem = removeEnding(path);
  const namesakes = [...byStem.keys()].filter((other) => baseName(other) === baseName(stem));
  const meant = byStem.has(stem) ? stem : findIntendedPath(stem, [...byStem.keys()]);
  return byStem.get(meant ?? (namesakes.length === 1 ? (namesakes[0] ?? "") : ""));
}

function toCompiledName(file: string): string {
  return file.replace(/(?:\.d)?\.([cm]?)tsx?$/, ".$1js");
}

/** With an extension or without, as `example` is. */
function matchImportStyle(example: string, path: string): string {
  if (/\.[cm]?tsx?$/.test(example)) return path;
  return /\.\w+$/.test(baseName(example)) ? toCompiledName(path) : path.replace(/(?:\/index)?(?:\.d)?\.[jt]sx?$/, "");
}
