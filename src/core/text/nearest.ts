import { distance } from "fastest-levenshtein";

/**
 * The one candidate that is a few letters from `name`. Two that are equally near are no answer. It may be quite another
 * word, so it is offered in place of `name` only once src/analysis/spelling has judged the pair.
 */
export function nearest(name: string, candidates: Iterable<string>): string | undefined {
  let best: { candidate: string | undefined; slips: number } = { candidate: undefined, slips: allowedSlips(name) + 1 };
  for (const candidate of new Set(candidates)) {
    if (candidate === name) continue;
    const slips = slipsBetween(name, candidate);
    if (slips < best.slips) best = { candidate, slips };
    else if (slips === best.slips) best.candidate = undefined;
  }
  return best.candidate;
}

function allowedSlips({ length }: string): number {
  if (length < 3) return 0;
  return length < 8 ? 1 : length < 16 ? 2 : 3;
}

function slipsBetween(a: string, b: string): number {
  const [first, second] = [plain(a), plain(b)];
  // `row1` and `row2` are two things, not one misspelt.
  const isNumbered = first !== second && first.replace(/\d/g, "") === second.replace(/\d/g, "");
  if (isNumbered || Math.abs(first.length - second.length) > 3) return Number.POSITIVE_INFINITY;
  const edits = distance(first, second);
  if (edits === 2 && [...first].sort().join("") === [...second].sort().join("")) return 1;
  // One letter's difference in three makes another word.
  return edits > 0 && Math.max(first.length, second.length) < 4 ? Number.POSITIVE_INFINITY : edits;
}

/** Case and separators are the commonest slips, and cost nothing. */
function plain(name: string): string {
  return name.toLowerCase().replace(/(?<=.)[-_]/g, "");
}
