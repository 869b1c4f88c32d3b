import { existsSync } from "node:fs";
import { posix } from "node:path";
import { escapeRegExp } from "../../core/patterns.ts";
import {
  INQUIRY_ITEMS,
  type Inquiry,
  type Mention,
  type NameFact,
  type ProgramFact,
  type Source,
  type Surroundings,
} from "../../core/protocol/evidence.ts";
import { findNearest } from "../../core/text/nearest.ts";
import { baseName, listFolderAndParents, parentFolder } from "../../core/text/posix-path.ts";
import { findOnPath } from "../run/command.ts";
import { loadSyntaxReader } from "../syntax/outline.ts";
import { findVirtualenvs, inspectNpmPackage, inspectPythonModule } from "./installed.ts";
import { inspectPath } from "./paths.ts";
import type { ProjectReader } from "./project-reader.ts";
import {
  declares,
  findFilesMatching,
  isShort,
  isSource,
  isSourceOrSetting,
  listNames,
  sortNearestFirst,
} from "./search.ts";

const MENTIONING_FILES = 4;
const MAX_MENTIONS = 6;
const NEIGHBOURING_FILES = 20;
const QUOTED_PATH = /(?<=")[\w./-]{1,200}\.[A-Za-z]\w{0,8}(?=")/g;

const PLAIN_NAME = /^\w[\w.+-]*$/;

/** Answers the diagnosis rules' questions about an error in `source`. */
export async function answerInquiry(
  inquiry: Inquiry,
  source: Source | undefined,
  project: ProjectReader,
): Promise<Surroundings> {
  const folder = source ? parentFolder(source.path) : project.cwd;
  const quoted = (inquiry.quotedPaths && source?.lines.join("\n").match(QUOTED_PATH)?.slice(0, INQUIRY_ITEMS)) || [];
  const unparsed = source && !(await loadSyntaxReader(source.path)) ? source : undefined;
  const each = async <T>(asked: string[] = [], find: (item: string) => Promise<T | undefined>): Promise<T[]> =>
    (await Promise.all([...new Set(asked)].map(find))).filter((fact) => fact !== undefined);
  return {
    packages: [
      ...(await each(inquiry.npmPackages, (name) => inspectNpmPackage(name, folder, project))),
      ...(await each(inquiry.pythonModules, (name) => inspectPythonModule(name, folder, project))),
    ],
    paths: await each([...(inquiry.paths ?? []), ...quoted], (path) => inspectPath(path, project)),
    programs: await each(inquiry.programs, (name) => inspectProgram(name, project)),
    mentions: (await each(inquiry.literals, (literal) => findMentions(literal, project))).flat(),
    names: unparsed && (await each(inquiry.names, (name) => inspectName(name, unparsed.path, project))),
  };
}

async function findMentions(literal: string, project: ProjectReader): Promise<Mention[]> {
  const pattern = `(^|[^A-Za-z0-9_-])${escapeRegExp(literal)}([^A-Za-z0-9_-]|$)`;
  const paths = await findFilesMatching(pattern, project, { isWanted: isSourceOrSetting });
  const regex = new RegExp(pattern);
  const mentions = (await project.readAllowed(paths.slice(0, MENTIONING_FILES))).flatMap(({ path, lines }) =>
    lines.flatMap((text, index) =>
      isShort(text) && regex.test(text) ? { literal, file: path, line: index + 1, text } : [],
    ),
  );
  return mentions.slice(0, MAX_MENTIONS);
}

async function inspectName(name: string, origin: string, project: ProjectReader): Promise<NameFact> {
  const neighbours = sortNearestFirst((await project.files()).filter(isSource), origin).slice(0, NEIGHBOURING_FILES);
  const files = await project.readAllowed([origin, ...neighbours]);
  const lines = files.flatMap((file) => file.lines).filter(isShort);
  const word = escapeRegExp(name);
  const bound = new RegExp(String.raw`\b${word}(?:, \w+)* :=|^\s*(?:for \()?[\w<>[\], *]+[ *]${word} =[^=]`);
  const own = files[0]?.lines ?? [];
  const firstImport = own.findIndex((line) => line.startsWith("import "));
  const namesInUse = lines.flatMap((line) => listNames(line));
  return {
    name,
    isDeclared: lines.some((line) => declares(line, name) || bound.test(line)),
    nearest: findNearest(name, namesInUse),
    importLine: 1 + (firstImport < 0 ? own.findIndex((line) => line.startsWith("package ")) + 1 : firstImport),
  };
}

async function inspectProgram(name: string, project: ProjectReader): Promise<ProgramFact | undefined> {
  if (!PLAIN_NAME.test(name)) return undefined;
  const virtualenvs = await findVirtualenvs(project.cwd, project);
  const folders = [
    ...listFolderAndParents(project.cwd).map((folder) => posix.join(folder, "node_modules/.bin")),
    ...virtualenvs.flatMap((folder) => [`${folder}/bin`, `${folder}/Scripts`]),
  ];
  // These are usually links. Only their existence is checked, so where they lead does not matter.
  const tool = folders
    .flatMap((folder) => [`${folder}/${name}`, `${folder}/${name}.exe`])
    .find((path) => existsSync(posix.join(project.root.path, path)));
  const script = (await project.files()).find((path) => baseName(path) === name);
  const tools = await Promise.all(folders.map((folder) => project.listFolder(folder)));
  const isOnPath = findOnPath(name, { env: {} }).length > 0;
  return { name, isOnPath, inProject: tool ?? script, nearest: findNearest(name, tools.flat()) };
}
