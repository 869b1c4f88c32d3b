import { distance } from "fastest-levenshtein";

/**
 * The one candidate within a few typos of `name`, or undefined on a tie. It may be an unrelated word, so check the pair
 * with src/analysis/spelling before suggesting it.
 */
export function findNearest(name: string, candidates: Iterable<string>): string | undefined {
  let best: { candidate: string | undefined; typos: number } = { candidate: undefined, typos: allowedTypos(name) + 1 };
  for (const candidate of new Set(candidates)) {
    if (candidate === name) continue;
    const typos = countTypos(name, candidate);
    if (typos < best.typos) best = { candidate, typos };
    else if (typos === best.typos) best.candidate = undefined;
  }
  return best.candidate;
}

function allowedTypos({ length }: string): number {
  if (length < 3) return 0;
  return length < 8 ? 1 : length < 16 ? 2 : 3;
}

function countTypos(a: string, b: string): number {
  const [first, second] = [normalise(a), normalise(b)];
  // `row1` and `row2` are two things, not one misspelt.
  const isNumbered = first !== second && first.replace(/\d/g, "") === second.replace(/\d/g, "");
  if (isNumbered || Math.abs(first.length - second.length) > 3) return Number.POSITIVE_INFINITY;
  const edits = distance(first, second);
  if (edits === 2 && [...first].sort().join("") === [...second].sort().join("")) return 1;
  // One letter's difference in three makes another word.
  return edits > 0 && Math.max(first.length, second.length) < 4 ? Number.POSITIVE_INFINITY : edits;
}

/** Differences of case and separators are the commonest typos, and are not counted. */
function normalise(name: string): string {
  return name.toLowerCase().replace(/(?<=.)[-_]/g, "");
}
