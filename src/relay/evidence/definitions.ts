import type { Definition, Outline, Source } from "../../core/protocol/evidence.ts";
import type { TextFile } from "../files/text-file.ts";
import { loadSyntaxReader } from "../syntax/outline.ts";
import { type Declaration, ExportFinder, parseFiles } from "./export-finder.ts";
import type { ProjectReader } from "./project-reader.ts";
import {
  buildDeclarationPattern,
  declares,
  findDeclaration,
  findFilesMatching,
  isReserved,
  listNames,
  listReferences,
  sortNearestFirst,
} from "./search.ts";
import { cutExcerpt } from "./sources.ts";

const MAX_DEFINITIONS = 4;
const MAX_REFERENCES = 40;
const MAX_FILES = 8;
const MAX_LINES = 25;

/** A name that the failing code uses. */
interface UsedName {
  name: string;
  /** The project's file that it is imported from. */
  from?: string | undefined;
  declaration?: Declaration | undefined;
}

/**
 * Finds the definitions, in other files, of the names that the failing line uses, and of those used to set its
 * variables. A bad value is often made in a file that the stack never names. `asked` names are searched for everywhere.
 */
export async function findDefinitions(
  source: Source,
  outlines: Outline[],
  asked: string[],
  project: ProjectReader,
): Promise<Definition[]> {
  const outline = outlines.find(({ path }) => path === source.path);
  const finder = new ExportFinder(project);
  const wanted = outline ? await listByImports(source, outline, finder) : await listByText(source, project);

  // Where imports can be followed, a name that matches in some unrelated file is a coincidence.
  const searched = outline ? asked : [...asked, ...wanted.map(({ name }) => name)];
  const found = searched.length > 0 ? await findFilesMatching(buildDeclarationPattern(searched), project) : [];
  const nearby = sortNearestFirst(found, source.path);
  const named = wanted.flatMap(({ from, declaration }) => declaration?.file.path ?? from ?? []);
  const imported = outlines.flatMap(({ imports }) => imports.flatMap(({ file }) => file ?? []));
  const paths = [...new Set([...named, ...nearby, ...imported])].filter((path) => path !== source.path);
  const files = await project.readAllowed(paths.slice(0, MAX_FILES));

  const definitions: Definition[] = [];
  for (const { name, from, declaration } of [...asked.map((each): UsedName => ({ name: each })), ...wanted]) {
    const { file, line } =
      declaration ?? findFirst(name, from ? files.filter(({ path }) => path === from) : files) ?? {};
    if (!file || !line || file.path === source.path) continue;
    const inFile = definitions.filter(({ path }) => path === file.path);
    if (inFile.some(({ startLine, lines }) => line >= startLine && line < startLine + lines.length)) continue;
    const specifier = asked.includes(name) ? await findSpecifier(name, file, source.path, project) : undefined;
    definitions.push({ ...cutExcerpt(file, line, findBlockEnd(file, line)), name, specifier });
  }
  // A whole module has no declaration, so the start of its file is shown. A barrel file is shown only if it was asked
  // for.
  for (const { name, from } of wanted.filter(({ declaration }) => !declaration)) {
    const file = files.find(({ path }) => path === from && !definitions.some((each) => each.path === path));
    if (file && (asked.includes(name) || !(await finder.isBarrel(file))))
      definitions.push({ ...cutExcerpt(file, 1, MAX_LINES), name, isWholeFile: true });
  }
  return definitions.slice(0, MAX_DEFINITIONS);
}

/** Finds the names by their text alone, for a language with no parser. */
async function listByText(source: Source, project: ProjectReader): Promise<UsedName[]> {
  const { lines } = await project.read(source.path);
  const names = listFailingReferences(source).flatMap(([first = "", ...members]) =>
    isReserved(first) ? members : [first, ...members],
  );
  return [...new Set(names)]
    .filter((name) => isLongEnough(name) && !lines.some((line) => declares(line, name)))
    .map((name) => ({ name }));
}

async function listByImports(source: Source, outline: Outline, finder: ExportFinder): Promise<UsedName[]> {
  const wanted: UsedName[] = [];
  const addUndeclared = (names: string[]): void => {
    for (const name of names) if (isLongEnough(name) && !outline.declared.includes(name)) wanted.push({ name });
  };
  for (const [first = "", ...members] of listFailingReferences(source)) {
    const statement = outline.imports.find(({ names }) => names.some(({ local }) => local === first));
    const imported = statement?.names.find(({ local }) => local === first)?.imported;
    if (!statement || !imported) {
      addUndeclared(isReserved(first) || outline.visible.includes(first) ? members : [first, ...members]);
      continue;
    }
    // Members of an installed package's export are not the project's either.
    if (statement.leadsTo === "package" && !statement.file) continue;
    const { file: from, isModule } = await finder.resolve(statement, imported, source.path);
    const declaration =
      from === undefined ? undefined : await finder.find(from, isModule ? members : [imported, ...members]);
    const ownName = isModule || imported === "default" ? first : imported;
    const name = !declaration || declaration.name === "default" ? ownName : declaration.name;
    if (from) wanted.push({ name, from, declaration });
    addUndeclared(members.filter((member) => member !== name));
  }
  return wanted;
}

/** The names on the failing line, and on the earlier lines that assign to them. */
function listFailingReferences({ lines, startLine, failingLine, foundLine }: Source): string[][] {
  const at = (failingLine ?? foundLine ?? 0) - startLine;
  const references = listReferences(lines[at]);
  for (const line of lines.slice(0, Math.max(at, 0)).reverse()) {
    const [, target, value] = /^(.*?)(?:[^=!<>]=(?![=>])| in | of )(.*)$/.exec(line.replace("=", " =")) ?? [];
    const isSetHere = listNames(target).some((name) => !isReserved(name) && references.flat().includes(name));
    if (isSetHere) references.push(...listReferences(value));
  }
  const distinct = new Map(references.map((names) => [names.join("."), names]));
  return [...distinct.values()].filter((names) => names.some(isLongEnough)).slice(0, MAX_REFERENCES);
}

function isLongEnough(name: string): boolean {
  return name.length > 2;
}

function findFirst(name: string, files: TextFile[]): Declaration | undefined {
  for (const file of files) {
    const line = findDeclaration(file, name);
    if (line) return { file, line, name };
  }
  return undefined;
}

function findBlockEnd({ lines }: TextFile, line: number): number {
  const measureIndent = (text = ""): number => text.search(/\S/);
  const indent = measureIndent(lines[line - 1]);
  let end = line;
  for (const [offset, text] of lines.slice(line, line + MAX_LINES - 1).entries()) {
    if (text.trim() === "") continue;
    if (measureIndent(text) <= indent && !/^\s*[{})\]]/.test(text)) break;
    end = line + offset + 1;
  }
  return end;
}

async function findSpecifier(
  name: string,
  file: TextFile,
  importer: string,
  project: ProjectReader,
): Promise<string | undefined> {
  const isExported = (await parseFiles([file], project))[0]?.exports?.includes(name);
  return isExported ? (await loadSyntaxReader(file.path))?.buildSpecifier(file.path, importer, project) : undefined;
}
