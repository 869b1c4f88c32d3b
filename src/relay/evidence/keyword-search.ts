import { isTestFile } from "../../core/errors/paths/file-kinds.ts";
import { escapeRegExp } from "../../core/patterns/literally.ts";
import { baseName } from "../../core/text/posix-path.ts";
import type { TextFile } from "../files/text-file.ts";
import { declares } from "./declarations.ts";
import type { ProjectReader } from "./project-reader.ts";
import { findFilesMatching, isShort, isSource } from "./search.ts";

const CANDIDATES = 6;
/** To be listed, a file must score this share of the best score, or at least as much as one rare name gives. */
const MIN_SHARE = 0.4;
const RARE_NAME = 2;

/** The files that a description is about: rare terms count most, and a file's own name twice. */
export async function findFilesByTerms(terms: string[], project: ProjectReader): Promise<TextFile[]> {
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
export function findLineByTerms({ lines }: TextFile, terms: string[]): number | undefined {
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
