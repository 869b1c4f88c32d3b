import { printable } from "../text/printable.ts";

/** These scripts put no space between words. */
const UNSPACED =
  "\\p{scx=Han}\\p{scx=Hiragana}\\p{scx=Katakana}\\p{sc=Hangul}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}";
const PIECE = new RegExp(
  `(?<run>(?:(?=[\\p{L}\\p{M}\\p{N}])[${UNSPACED}])+)|(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}])+|\\p{Extended_Pictographic}`,
  "gu",
);
const ACCENT = /[\u0300-\u036f]/g;
const WORD_CHARS = 48;

/**
 * The distinct words that a text is searched by, without case, accents or punctuation. An unspaced run gives each pair
 * of neighbours. Indexes hold these, so a change here needs them made again.
 */
export function wordsOf(text: string): string[] {
  const folded = printable(text).normalize("NFKD").replace(ACCENT, "").normalize("NFC").toLowerCase();
  const words = new Set<string>();
  for (const { 0: piece, groups } of folded.matchAll(PIECE)) {
    for (const word of groups?.run ? pairsOf([...piece]) : [piece.slice(0, WORD_CHARS).toWellFormed()]) words.add(word);
  }
  return [...words];
}

/** The last character stands alone too, so that every character starts some word. */
function pairsOf(characters: string[]): string[] {
  return characters.map((character, at) => character + (characters[at + 1] ?? ""));
}
