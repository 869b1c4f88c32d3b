import { isBuiltin } from "node:module";
import { posix } from "node:path";
import * as z from "zod";
import { packageOf } from "../../../core/dependencies/names.ts";
import { messageOf } from "../../../core/failure.ts";
import { baseName, explicitPathFrom, folderOf, upFrom } from "../../../core/text/posix-path.ts";
import { installedNpmVersion } from "../../evidence/installed/npm.ts";
import { misspeltFrom } from "../../evidence/paths.ts";
import type { Survey } from "../../evidence/survey.ts";
import type { Code, Parsed, Resolution, SyntaxReader } from "../reader.ts";
import { modulesOf } from "./modules.ts";
import { namesOf } from "./names.ts";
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
  specifierOf,
};

function parseOne(code: Code): Parsed {
  try {
    const file = parseSource(code.path, code.text);
    return { ...namesOf(file, code), ...modulesOf(file, code.path) };
  } catch (error) {
    const line = Located.safeParse(error).data?.loc.line ?? 1;
    return { problem: messageOf(error).replace(/\.? \(\d+:\d+\)$/, ""), line };
  }
}

/** As leniently as any bundler or runtime, so that `nothing` means nothing for them all. */
async function resolveImport(specifier: string, importer: string, survey: Survey): Promise<Resolution> {
  if (!RELATIVE.test(specifier)) return resolveBare(specifier, importer, survey);
  const folder = folderOf(importer);
  const path = pathOf(specifier, importer);
  if (path.startsWith("../")) return { leadsTo: "unknown" };

  const file = await survey.firstFile([
    path,
    // TypeScript imports a source file by the name of what it compiles to.
    ...[path.replace(/\.([cm]?)js(x?)$/, ".$1ts$2"), path.replace(/\.js$/, ".tsx")],
    ...EXTENSIONS.map((extension) => path + extension),
    ...EXTENSIONS.map((extension) => posix.join(path, `index${extension}`)),
  ]);
  if (file) return { leadsTo: "file", file, corrected: explicitPathFrom(folder, asCompiled(file)) };
  if (await survey.firstFile([`${path}/package.json`])) return { leadsTo: "package" };
  return { leadsTo: "nothing" };
}

async function correctImport(specifier: string, importer: string, survey: Survey): Promise<string | undefined> {
  const meant = RELATIVE.test(specifier)
    ? await meantFile(pathOf(specifier, importer), survey)
    : await fileAbove(specifier, importer, survey);
  return meant && inStyleOf(specifier, explicitPathFrom(folderOf(importer), meant));
}

async function specifierOf(file: string, importer: string, survey: Survey): Promise<string> {
  const path = explicitPathFrom(folderOf(importer), file);
  const { lines } = await survey.read(importer);
  const example = /["'](\.\.?\/[^"']*)["']/.exec(lines.filter((line) => /\b(?:from|require)\b/.test(line)).join("\n"));
  return inStyleOf(example?.[1] ?? "./any.js", path);
}

async function resolveBare(specifier: string, importer: string, survey: Survey): Promise<Resolution> {
  if (isBuiltin(specifier)) {
    const members = QUIET_MODULES.test(specifier) ? Object.keys(process.getBuiltinModule(specifier) ?? {}) : [];
    return { leadsTo: "package", members };
  }
  const name = packageOf(specifier);
  if (name === undefined) return { leadsTo: specifier.startsWith("node:") ? "nothing" : "unknown" };
  if (await installedNpmVersion(survey.root, folderOf(importer), name)) return { leadsTo: "package" };

  const configs = upFrom(folderOf(importer)).flatMap((folder) =>
    ["tsconfig.json", "tsconfig.base.json", "jsconfig.json"].map((file) => posix.join(folder, file)),
  );
  const hasAliases = (await survey.readAllowed(configs)).some(({ lines }) => /"(?:paths|baseUrl)"/.test(lines.join()));
  return { leadsTo: hasAliases ? "unknown" : "nothing" };
}

/** A bare specifier that is really a path, from the importer's folder or one above it. */
async function fileAbove(specifier: string, importer: string, survey: Survey): Promise<string | undefined> {
  for (const folder of upFrom(folderOf(importer))) {
    const { file } = await resolveImport(`./${specifier}`, posix.join(folder, baseName(importer)), survey);
    if (file && file !== importer) return file;
  }
  return undefined;
}

function pathOf(specifier: string, importer: string): string {
  return posix.join(folderOf(importer), specifier.replace(/[?#].*/, "")).replace(/\/$/, "");
}

/** The file whose path is a slip away, or else the only one of that name. */
async function meantFile(path: string, survey: Survey): Promise<string | undefined> {
  const stemOf = (file: string): string => file.replace(CODE_ENDING, "").replace(/\/index$/, "");
  const byStem = new Map((await survey.files()).map((file) => [stemOf(file), file]));
  const stem = stemOf(path);
  const namesakes = [...byStem.keys()].filter((other) => baseName(other) === baseName(stem));
  const meant = byStem.has(stem) ? stem : misspeltFrom(stem, [...byStem.keys()]);
  return byStem.get(meant ?? (namesakes.length === 1 ? (namesakes[0] ?? "") : ""));
}

function asCompiled(file: string): string {
  return file.replace(/(?:\.d)?\.([cm]?)tsx?$/, ".$1js");
}

/** With an extension or without, as `example` is. */
function inStyleOf(example: string, path: string): string {
  if (/\.[cm]?tsx?$/.test(example)) return path;
  return /\.\w+$/.test(baseName(example)) ? asCompiled(path) : path.replace(/(?:\/index)?(?:\.d)?\.[jt]sx?$/, "");
}
