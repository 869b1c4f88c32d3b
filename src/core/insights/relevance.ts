import type { Recognition } from "../errors/recognise.ts";
import { isWeak } from "../errors/signature/sign.ts";
import { wordsOf } from "../journal/words.ts";
import type { PastBug } from "./past-bug.ts";
import { stemOf } from "./stems.ts";

const MAX_WORDS = 16;
const FILLER = new Set(
  "a an and are at be by did do does for from how i in is it of on or the to was we what when why with".split(" "),
);
/** Below this, a bug shares only a stray word with the query. */
const RELEVANT = 0.3;

export interface Relevant {
  bug: PastBug;
  /** From 0 to 1. */
  relevance: number;
  matched: string[];
}

/** Of a whole trace only the headline is searched for, since frames are alike in unrelated errors. */
export function queryWordsOf({ redacted, hasError, errors: [{ headline }] }: Recognition): string[] {
  const words = wordsOf(hasError && redacted.trim().includes("\n") ? headline : redacted);
  const telling = words.filter((word) => !FILLER.has(word));
  return (telling.length > 0 ? telling : words).slice(0, MAX_WORDS);
}

/** The share of the query's words that each bug has, where a word that few of them have counts for more. */
export function relevantAmong(bugs: PastBug[], words: string[], signature: string): Relevant[] {
  const matches = bugs.map((bug) => {
    const own = new Set(wordsOf(`${bug.problem}\n${bug.searchedText}`).map(stemOf));
    return { bug, matched: words.filter((word) => own.has(stemOf(word))) };
  });
  const weights = new Map(
    words.map((word) => {
      const holders = matches.filter(({ matched }) => matched.includes(word)).length;
      return [word, Math.log(1 + (holders === 0 ? 1 : bugs.length / holders))];
    }),
  );
  const weigh = (some: string[]): number => some.reduce((sum, word) => sum + (weights.get(word) ?? 0), 0);
  return matches
    .map((match) => ({
      ...match,
      relevance: match.bug.signature === signature && !isWeak(signature) ? 1 : weigh(match.matched) / weigh(words),
    }))
    .filter(({ relevance }) => relevance >= RELEVANT);
}
