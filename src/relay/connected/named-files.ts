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
import { baseName, parentFolder } from "../../core/text/posix-path.ts";
import { readSourceMap } from "../files/read-grant.ts";
import { findModule } from "./languages/javascript.ts";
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
export function listCandidatePaths(path: string, { root, cwd }: ProjectIndex, otherBases: string[] = []): string[] {
  if (!isAbsolute(path)) return [...otherBases, cwd, ""].map((base) => joinPath(base, path));
  const inside = relativeTo({ root: root.path, typedRoot: root.typedPath }, path);
  if (inside !== undefined) return [inside];
  if (isDependency(path) || existsSync(path)) return [];
  // A container has the project in another folder, so the path's endings are tried. A bare file name is not enough.
  const names = path.split("/");
  return names.slice(1, -1).map((_, depth) => names.slice(depth + 1).join("/"));
}

/** The sources of a built script, by its source map or else by its name. */
export async function findSources(built: string, project: ProjectIndex): Promise<string[]> {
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
