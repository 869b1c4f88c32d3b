import type { Definition, Outline, Source } from "../../core/protocol/evidence.ts";
import type { TextFile } from "../files/text-file.ts";
import { readerOf } from "../syntax/outline.ts";
import { isSyntax } from "../syntax/reader.ts";
import { declarationPattern, declares, namesIn, nearestFirst } from "./declarations.ts";
import { filesMatching } from "./search.ts";
import { excerptOf } from "./sources.ts";
import type { Survey } from "./survey.ts";

const MAX_DEFINITIONS = 4;
const MAX_NAMES = 16;
const MAX_FILES = 8;
const MAX_LINES = 25;

interface Wanted {
  name: string;
  /** The file that it is imported from, when that is known. */
  file?: string | undefined;
}

/**
 * Where the project's other files define what the failing line uses, and what the lines that set its variables use:
 * a bad value is often made in a file that the trace never names. `asked` names are looked for everywhere.
 */
export async function definitionsFor(
  source: Source,
  outlines: Outline[],
  asked: string[],
  survey: Survey,
): Promise<Definition[]> {
  const outline = outlines.find(({ path }) => path === source.path);
  const { lines } = await survey.read(source.path);
  const used = namesBehind(source).filter((name) => outline || !lines.some((line) => declares(line, name)));
  const imported = outlines.flatMap(({ imports }) => imports.flatMap(({ file }) => file ?? []));
  const wanted: Wanted[] = used.flatMap(
    (name) => importOf(name, outline) ?? (outline?.declared.includes(name) ? [] : { name }),
  );

  // Where imports can be followed, a name that matches in some unrelated file is a coincidence.
  const searched = outline ? asked : [...asked, ...used];
  const found = searched.length > 0 ? await filesMatching(declarationPattern(searched), survey) : [];
  const nearby = nearestFirst(found, source.path);
  const named = wanted.flatMap(({ file }) => file ?? []);
  const paths = [...new Set([...named, ...nearby, ...imported])].filter((path) => path !== source.path);
  const files = await survey.readAllowed(paths.slice(0, MAX_FILES));

  const definitions: Definition[] = [];
  for (const { name, file: from } of [...asked.map((each): Wanted => ({ name: each })), ...wanted]) {
    const [file, line] = declarationOf(name, from ? files.filter(({ path }) => path === from) : files) ?? [];
    if (!file || !line || definitions.some((each) => each.path === file.path && holds(each, line))) continue;
    const specifier = asked.includes(name) ? await specifierFor(name, file, source.path, survey) : undefined;
    definitions.push({ ...excerptOf(file, line, endOfBlock(file, line)), name, specifier });
  }
  // A default export or a whole module has no declaration of that name, so its file's start stands for it.
  for (const { name, file: from } of wanted) {
    const file = files.find(({ path }) => path === from && !definitions.some((each) => each.path === path));
    if (file) definitions.push({ ...excerptOf(file, 1, MAX_LINES), name, isWholeFile: true });
  }
  return definitions.slice(0, MAX_DEFINITIONS);
}

function namesBehind({ lines, startLine, failingLine, foundLine }: Source): string[] {
  const at = (failingLine ?? foundLine ?? 0) - startLine;
  const names = new Set(namesIn(lines[at]));
  for (const line of lines.slice(0, Math.max(at, 0)).reverse()) {
    const [, target, value] = /^(.*?)(?:[^=!<>]=(?![=>])| in | of )(.*)$/.exec(line.replace("=", " =")) ?? [];
    const isSetHere = namesIn(target).some(
      (name) => names.has(name) && !/^(?:const|let|var|for|self|this)$/.test(name),
    );
    if (isSetHere) for (const name of namesIn(value)) names.add(name);
  }
  return [...names].filter(({ length }) => length > 2).slice(0, MAX_NAMES);
}

function importOf(local: string, outline: Outline | undefined): Wanted | undefined {
  for (const { file, names } of outline?.imports ?? []) {
    const imported = names.find((each) => each.local === local)?.imported;
    if (file && imported) return { name: ["*", "default"].includes(imported) ? local : imported, file };
  }
  return undefined;
}

/** A variable inside some function is no definition, so an indented line must open a block. */
function declarationOf(name: string, files: TextFile[]): [TextFile, number] | undefined {
  for (const file of files) {
    const index = file.lines.findIndex((line) => declares(line, name) && !/^\s+(?:const|let|var|val) /.test(line));
    if (index >= 0) return [file, index + 1];
  }
  return undefined;
}

function endOfBlock({ lines }: TextFile, line: number): number {
  const indentOf = (text = ""): number => text.search(/\S/);
  const indent = indentOf(lines[line - 1]);
  let end = line;
  for (const [offset, text] of lines.slice(line, line + MAX_LINES - 1).entries()) {
    if (text.trim() === "") continue;
    if (indentOf(text) <= indent && !/^\s*[{})\]]/.test(text)) break;
    end = line + offset + 1;
  }
  return end;
}

async function specifierFor(
  name: string,
  file: TextFile,
  importer: string,
  survey: Survey,
): Promise<string | undefined> {
  const reader = await readerOf(file.path);
  const [syntax] = (await reader?.parse([{ path: file.path, text: file.lines.join("\n") }], survey)) ?? [];
  return isSyntax(syntax) && syntax.exports?.includes(name)
    ? reader?.specifierOf(file.path, importer, survey)
    : undefined;
}

function holds({ startLine, lines }: Definition, line: number): boolean {
  return line >= startLine && line < startLine + lines.length;
}
