import { printable } from "../text/printable.ts";

// The one tokeniser. Both indexes hold what it gives, so a change here means that both must be made again.

/** These scripts put no space between words. */
const UNSPACED =
  "\\p{scx=Han}\\p{scx=Hiragana}\\p{scx=Katakana}\\p{sc=Hangul}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}";
const PIECE = new RegExp(
  `(?<run>(?:(?=[\\p{L}\\p{M}\\p{N}])[${UNSPACED}])+)|(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}])+|\\p{Extended_Pictographic}`,
  "gu",
);
const ACCENT = /[\u0300-\u036f]/g;
export const WORD_CHARS = 24;

/** Where a name's parts meet: `Type|Error`, `HTTP|Error`, `TS|2304`. */
const JOINT = /(?<=\p{Ll})(?=\p{Lu})|(?<=[\p{Lu}\d])(?=\p{Lu}\p{Ll})|(?=\d+$)(?<=^\p{L}+)/u;
/** Anything longer is a hash or encoded data. */
export const NAME = { chars: 64, parts: 8 };

/** A text's distinct words, without case, accents or punctuation. An unspaced run gives each pair of neighbours. */
export function splitWords(text: string): string[] {
  const pieces = fold(text).toLowerCase().matchAll(PIECE);
  const words = Array.from(pieces, ({ 0: piece, groups }) => (groups?.run ? splitPairs([...piece]) : cut(piece)));
  return [...new Set(words.flat())];
}

/** Each run of parts in a text's names. `useOrderButton` gives use, useorder, order, orderbutton and button. */
export function splitNames(text: string): string[] {
  const runs = [...new Set(fold(text).match(PIECE))].flatMap((name) => {
    const parts = name.length <= NAME.chars ? name.split(JOINT) : [];
    if (parts.length > NAME.parts) return [];
    return parts
      .flatMap((_, start) => parts.slice(start).map((_, more) => parts.slice(start, start + more + 1).join("")))
      .filter((run) => run !== name);
  });
  return [...new Set(runs.map((run) => cut(run.toLowerCase())))];
}

export function isNumber(word: string): boolean {
  return /^\d+$/.test(word);
}

/** Keeps both ends, since some errors come before their trace and some after. */
export function keepEnds(words: string[], max: number): string[] {
  return words.length <= max ? words : [...words.slice(0, max / 2), ...words.slice(-max / 2)];
}

/** Where there are too many, those with digits go first: line numbers, times and ids fill a log. */
export function limitWords(words: string[], max: number): string[] {
  if (words.length <= max) return words;
  const plain = words.filter((word) => !/\d/.test(word));
  return [...keepEnds(plain, max), ...words.filter((word) => /\d/.test(word))].slice(0, max);
}

function fold(text: string): string {
  return printable(text).normalize("NFKD").replace(ACCENT, "").normalize("NFC");
}

function cut(word: string): string {
  return word.slice(0, WORD_CHARS).replace(/[\ud800-\udbff]$/, "");
}

/** The last character stands alone too, so that every character starts some word. */
function splitPairs(characters: string[]): string[] {
  return characters.map((character, at) => character + (characters[at + 1] ?? ""));
}
