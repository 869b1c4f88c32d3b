import { existsSync } from "node:fs";
import * as z from "zod";
import { isDependency, isTestFile } from "../../core/errors/paths/file-kinds.ts";
import { isAbsolute, toPlainPath } from "../../core/errors/paths/plain-path.ts";
import type { Frame, RecognisedError } from "../../core/errors/recognise.ts";
import { isOwn } from "../../core/errors/thrown.ts";
import { ignoreFailure } from "../../core/failure.ts";
import { parseJson } from "../../core/json.ts";
import { relativeTo } from "../../core/projects/checkout.ts";
import { decodeText } from "../../core/text/decode.ts";
import { baseName, listFolderAndParents, parentFolder } from "../../core/text/posix-path.ts";
import { readSourceMap } from "../files/read-grant.ts";
import type { Command } from "../run/command.ts";
import { listGoPackage } from "./languages/go.ts";
import { findLanguage } from "./languages/index.ts";
import { findModule, readPackage, resolvePath } from "./languages/javascript.ts";
import { resolveModule } from "./languages/python.ts";
import { captureAll, joinPath, type ProjectIndex } from "./project.ts";

const QUOTED = /'([^'\n]{1,300})'|"([^"\n]{1,300})"/g;
const WORD = /(?:file:\/\/|\b[A-Za-z]:(?=[\\/]))?[\p{L}\d_.@~%+/\\-]+/gu;
const PASSED = /^\s*(?:PASS\b|ok\b|[✓✔√])|\bPASSED\b/;
/** The line with which a runner heads a failed test's report. */
const FAILED = /^\s*(?:FAIL(?:ED)?|ERROR|not ok|test at|[✖✗×])\s/;

const SourceMap = z.object({ sourceRoot: z.string().catch(""), sources: z.array(z.string()) });

/** The project's files that these errors name: in a frame, in a message, or as the file of a failed test. */
export async function findNamedFiles(errors: RecognisedError[], project: ProjectIndex): Promise<string[]> {
  const chain = errors.flatMap((error) => [error, ...error.causes]);
  const output = [...new Set(errors.map(({ excerpt }) => excerpt))].join("\n");
  const frames = chain.flatMap(({ frames }) => frames.filter(isOwn));
  const places = new Map(frames.map((frame) => [`${frame.folder}/${frame.file}`, frame]));
  const words = new Set(output.match(/[\w-]+/g));
  const inFrames = (await Promise.all([...places.values()].map((frame) => findFrame(frame, words, project)))).flat();

  const messageLines = chain.flatMap(({ message }) => message.split("\n")).filter((line) => !PASSED.test(line));
  const inMessages = listPaths(messageLines).flatMap((spelling) => {
    // The path in a failed import is relative to the importing file.
    const importers = spelling.startsWith(".") ? inFrames.slice(0, 1).map(parentFolder) : [];
    return project.pick(listCandidatePaths(toPlainPath(spelling), project, importers));
  });
  const failedTests = listPaths(output.split("\n").filter((line) => FAILED.test(line)))
    .flatMap((spelling) => project.pick(listCandidatePaths(toPlainPath(spelling), project)))
    .filter(isTestFile);
  return [...new Set([...inFrames, ...inMessages, ...failedTests])];
}

/** Where in the project a printed path may be, the likeliest first. */
function listCandidatePaths(path: string, { root, cwd }: ProjectIndex, otherBases: string[] = []): string[] {
  if (!isAbsolute(path)) return [...otherBases, cwd, ""].map((base) => joinPath(base, path));
  const inside = relativeTo({ root: root.path, typedRoot: root.typedPath }, path);
  if (inside !== undefined) return [inside];
  if (isDependency(path) || existsSync(path)) return [];
  // A container has the project in another folder, so the path's endings are tried. A bare file name is not enough.
  const names = path.split("/");
  return names.slice(1, -1).map((_, depth) => names.slice(depth + 1).join("/"));
}

/** The sources of a built script, by its source map or else by its name. */
async function findSources(built: string, project: ProjectIndex): Promise<string[]> {
  if (!/\.[cm]?js$/.test(built)) return [];
  const bytes = await readSourceMap(project.root, `${project.root.path}/${built}.map`).catch(ignoreFailure);
  const map = bytes && parseJson(SourceMap, decodeText(bytes));
  const sources = map?.sources.map((source) => joinPath(parentFolder(built), map.sourceRoot, source)) ?? [];
  const listed = sources.filter((path) => project.has(path));
  return listed.length > 0 ? listed : findModule(built, project);
}

async function findFrame({ file, folder }: Frame, printedWords: Set<string>, project: ProjectIndex): Promise<string[]> {
  const printed = folder ? `${folder}/${file}` : file;
  const places = listCandidatePaths(printed, project);
  const exact = project.pick(places);
  if (exact.length > 0 || places[0] === undefined) return exact;
  const sources = await findSources(places[0], project);
  if (sources.length > 0 || isAbsolute(printed)) return sources;
  // Go, the JVM and a workspace's scripts print paths relative to a folder that the frame does not name.
  const namesakes = project.endingWith(printed);
  // The package at the top of a Go module is in no folder of its name.
  if (namesakes.length === 0 && folder) return project.pick(listCandidatePaths(file, project));
  const likely = namesakes.filter((path) => namesakes.length === 1 || printedWords.has(baseName(parentFolder(path))));
  return likely.length === 1 ? likely : [];
}

function listPaths(lines: string[]): string[] {
  const text = lines.join("\n");
  const words = captureAll(text, WORD).map((word) => word.replace(/\.$/, ""));
  return [...captureAll(text, QUOTED), ...words].filter((word) => /[./\\]|^[A-Z]\w+file$/.test(word));
}

const RUNS_SCRIPTS = /^(?:npm|pnpm|yarn|bun|run-[sp]|npm-run-all|--run)$/;
const SHELL_WORD = /[^\s"'=;&|()<>]+/g;
const PRELOADS = /^(?:-r|--require|--import|--loader)$/;
const MAX_LINES = 20;

/** What a program runs when its arguments name no file. */
const DEFAULT_FILES: Record<string, string[]> = {
  make: ["GNUmakefile", "makefile", "Makefile"],
  cargo: ["src/main.rs", "src/lib.rs"],
};

export interface ScriptLine {
  words: string[];
  /** The folder that it runs in. */
  folder: string;
  /** Its name in that folder's package.json. */
  script?: string;
}

/** The command, and the package.json scripts that it runs. */
export async function expandCommand({ argv }: Command, project: ProjectIndex): Promise<ScriptLine[]> {
  const lines: ScriptLine[] = [{ words: argv.flatMap(splitArgument), folder: project.cwd }];
  const folder = listFolderAndParents(project.cwd).find((above) => project.has(joinPath(above, "package.json"))) ?? "";
  const scripts = (await readPackage(project, folder)).flatMap((manifest) => Object.entries(manifest.scripts));
  const left = new Set(scripts);
  for (const { words } of lines) {
    if (lines.length > MAX_LINES || !words.some((word) => RUNS_SCRIPTS.test(baseName(word)))) continue;
    const asked = new Set(words.flatMap((word) => [word, `pre${word}`, `post${word}`]));
    for (const entry of left) {
      const [script, text] = entry;
      if (asked.has(script) && left.delete(entry)) lines.push({ words: splitLine(text), folder, script });
    }
  }
  return lines;
}

/** The code that these lines start. */
export async function findScripts(lines: ScriptLine[], project: ProjectIndex): Promise<string[]> {
  const found = lines.flatMap(({ words, folder }) =>
    words.map(async (word, at) => {
      const previous = words[at - 1] ?? "";
      const places = listCandidatePaths(toPlainPath(word).replace(/::.*/, ""), project, [folder]);
      const [place = folder] = places;
      if (previous === "-m") return resolveModule(`${word}.__main__`, folder, project);
      if (words[0] === "go" && word.startsWith(".")) return listGoPackage(place.replace(/\/?\.{3}$/, ""), project);
      if (previous === "node" && !/\.\w+$|^-/.test(word)) return resolvePath(place, project);
      const defaults = Object.hasOwn(DEFAULT_FILES, word) ? DEFAULT_FILES[word] : undefined;
      const files = project.pick(defaults?.map((name) => joinPath(folder, name)) ?? places);
      // A script with no extension counts only as the first word of the line.
      return files.length > 0 ? files.filter((path) => at === 0 || findLanguage(path)) : findSources(place, project);
    }),
  );
  return (await Promise.all(found)).flat();
}

/** What these lines load whichever code fails: the data that they are given, and modules such as `--import`'s. */
export function findInputs(lines: ScriptLine[], project: ProjectIndex): string[] {
  return lines.flatMap(({ words, folder }) =>
    words.flatMap((word, at) => {
      const places = listCandidatePaths(toPlainPath(word), project, [folder]);
      if (PRELOADS.test(words[at - 1] ?? "")) return places.slice(0, 1).flatMap((place) => findModule(place, project));
      return word.includes(".") ? project.pick(places).filter((path) => !findLanguage(path)) : [];
    }),
  );
}

/** An argument with spaces may be one path or a line for `sh -c`, so it is read both ways. */
function splitArgument(argument: string): string[] {
  const words = splitLine(argument);
  return words.length > 1 ? [argument, ...words] : words;
}

function splitLine(line: string): string[] {
  return line.match(SHELL_WORD) ?? [];
}
