import { isTestFile } from "../../core/errors/paths/file-kinds.ts";
import { Failure, ignoreFailure } from "../../core/failure.ts";
import { escapeRegExp } from "../../core/patterns.ts";
import type { Excerpt, Source, Unread } from "../../core/protocol/evidence.ts";
import type { InputOf } from "../../core/protocol/operations.ts";
import { baseName } from "../../core/text/posix-path.ts";
import { shorten } from "../../core/text/printable.ts";
import { FileFinder, type WrittenPath } from "../files/file-finder.ts";
import type { TextFile } from "../files/text-file.ts";
import type { ProjectReader } from "./project-reader.ts";
import { declares, findFilesMatching, isShort, isSource } from "./search.ts";

export const MAX_FILES = 3;
const MAX_WINDOWS = 4;
const MAX_UNREAD = 3;
const RADIUS = 20;
const LINE_CHARS = 500;

type Opened = TextFile & Pick<Source, "guessedFrom">;

/** The code around each line that an error names. If it names none, the code that best matches its words. */
export async function readSources(
  { locations, filePath, statedLine, terms = [], maySearch, inquiry }: InputOf<"gather_evidence">,
  project: ProjectReader,
): Promise<{ sources: Source[]; unread: Unread[] }> {
  const finder = new FileFinder(project.root, project.cwd, () => project.files());
  const files = new Map<string, TextFile>();
  const unread = new Map<string, string>();
  const sources: Source[] = [];

  const open = async (wanted: WrittenPath, preferred?: string): Promise<Opened | undefined> => {
    if (unread.has(wanted.file)) return undefined;
    try {
      const { path, isGuess } = await finder.find(wanted, preferred);
      if (!files.has(path) && files.size < MAX_FILES) files.set(path, await project.read(path));
      const file = files.get(path);
      return file && { ...file, guessedFrom: isGuess ? wanted.file : undefined };
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      unread.set(wanted.file, error.message);
      return undefined;
    }
  };
  const addWhole = (file: Opened | undefined): void => {
    if (!file || sources.length === MAX_WINDOWS || sources.some(({ path }) => path === file.path)) return;
    const isStated = sources.length === 0 && statedLine !== undefined && statedLine <= file.lines.length;
    sources.push(cutWindow(file, isStated ? { failingLine: statedLine } : { foundLine: findLineByTerms(file, terms) }));
  };

  // Opened first, so that the file which the caller named is always among the few that are read.
  const named = filePath === undefined ? undefined : await open({ file: filePath });
  for (const { line, ...wanted } of locations) {
    if (sources.length === MAX_WINDOWS) break;
    const file = await open(wanted, named?.path);
    if (!file || sources.some((source) => source.path === file.path && isNear(source, line))) continue;
    const last = file.lines.length;
    // A parser reports an unexpected end of input on the line after the last.
    if (line <= last + 1) sources.push(cutWindow(file, { failingLine: Math.max(Math.min(line, last), 1) }));
    else {
      const reason = `The error names line ${line}, but ${file.path} ends at line ${last}. It may have changed since.`;
      unread.set(wanted.file, reason);
    }
  }
  addWhole(named);
  for (const file of inquiry?.files ?? []) addWhole(await open({ file }));
  if (sources.length === 0 && maySearch) {
    for (const file of ((await findFilesByTerms(terms, project).catch(ignoreFailure)) ?? []).slice(0, MAX_FILES)) {
      sources.push(cutWindow(file, { foundLine: findLineByTerms(file, terms) }));
    }
  }

  return { sources, unread: [...unread].slice(0, MAX_UNREAD).map(([path, reason]) => ({ path, reason })) };
}

export function cutExcerpt({ path, lines }: TextFile, startLine: number, endLine: number): Excerpt {
  const window = lines.slice(startLine - 1, endLine).map((line) => shorten(line, LINE_CHARS));
  return { path, startLine, lines: window, totalLines: lines.length };
}

function isNear({ failingLine }: Source, line: number): boolean {
  return failingLine !== undefined && Math.abs(failingLine - line) <= RADIUS / 4;
}

function cutWindow(file: Opened, place: Pick<Source, "failingLine" | "foundLine">): Source {
  const centre = place.failingLine ?? place.foundLine ?? 1;
  const excerpt = cutExcerpt(file, Math.max(centre - RADIUS, 1), centre + RADIUS);
  return { ...excerpt, ...place, guessedFrom: file.guessedFrom };
}

const CANDIDATES = 6;
/** To be listed, a file must score this share of the best score, or at least as much as one rare name gives. */
const MIN_SHARE = 0.4;
const RARE_NAME = 2;

/** The files that a description is about: rare terms count most, and a file's own name twice. */
async function findFilesByTerms(terms: string[], project: ProjectReader): Promise<TextFile[]> {
  const sources = (await project.files()).filter(isSource);
  const scores = new Map<string, number>();
  const credit = (paths: string[], weight: number): void => {
    for (const path of paths) {
      const share = (weight * (isTestFile(path) ? 0.5 : 1)) / Math.sqrt(paths.length);
      scores.set(path, (scores.get(path) ?? 0) + share);
    }
  };
  await Promise.all(
    terms.map(async (term, rank) => {
      const weight = weighTerm(term, rank);
      const isNamed = (path: string): boolean =>
        [baseName(path), toStem(path)].map(normalizeName).includes(normalizeName(term));
      credit(sources.filter(isNamed), 2 * weight);
      credit(await findFilesMatching(toPattern(term), project, { ignoreCase: true }), weight);
    }),
  );

  const ranked = [...scores].sort(([a, first], [b, second]) => second - first || a.localeCompare(b));
  const floor = Math.min((ranked[0]?.[1] ?? 0) * MIN_SHARE, RARE_NAME);
  const best = ranked.filter(([, score]) => score >= floor).slice(0, CANDIDATES);
  const files = await project.readAllowed(best.map(([path]) => path));
  const isNamed = ({ path }: TextFile): boolean =>
    terms.some((term) => normalizeName(term).startsWith(normalizeName(toStem(path))));
  return files.filter((file) => isNamed(file) || findLineByTerms(file, terms) !== undefined);
}

/** The line that the terms fit best. Declaring a name outweighs using it. */
function findLineByTerms({ lines }: TextFile, terms: string[]): number | undefined {
  const scores = new Map<number, number>();
  for (const [rank, term] of terms.entries()) {
    const pattern = new RegExp(toPattern(term), "i");
    const matches = [...lines.entries()].filter(([, line]) => isShort(line) && pattern.test(line));
    for (const [index, line] of matches) {
      const share = (weighTerm(term, rank) * (declares(line, term) ? 4 : 1)) / Math.sqrt(matches.length);
      scores.set(index + 1, (scores.get(index + 1) ?? 0) + share);
    }
  }
  return [...scores].sort(([a, first], [b, second]) => second - first || a - b)[0]?.[0];
}

/** "nav bar" also finds NavBar, nav-bar and nav_bar. */
function toPattern(term: string): string {
  return term.split(" ").map(escapeRegExp).join("[-_ ]?");
}

function weighTerm(term: string, rank: number): number {
  return (/^[a-z]+$/.test(term) ? 1 : 3) / (1 + rank / 16);
}

function toStem(path: string): string {
  return baseName(path).replace(/(?<=.)\..*/, "");
}

function normalizeName(text: string): string {
  return baseName(text).toLowerCase().replace(/[-_ ]/g, "");
}
