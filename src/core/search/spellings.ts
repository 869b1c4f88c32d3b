import { isNumber } from "./words.ts";

const ALPHABETS = ["abcdefghijklmnopqrstuvwxyz", "абвгдежзиклмнопрстуфхцчшщъыьэюяіє", "αβγδεζηθικλμνξοπρσςτυφχψω"];
const ENDINGS = ["", "ies", "ied", "y", "ing", "ed", "es", "e", "s"];
const ENDING = /(?<=^[a-z]{3,})(?:ies|ied|y|ing|ed|es|e|(?<!s)s)$/;

/** In a shorter word or a number, one wrong character makes another word. */
export function mayBeTypo(word: string): boolean {
  return [...word].length >= 4 && !isNumber(word);
}

/** Every word that is one letter more, fewer or other, or two neighbours swapped. */
export function listRespellings(word: string): string[] {
  const letters = [...word];
  const known = ALPHABETS.filter((alphabet) => letters.some((letter) => alphabet.includes(letter)));
  const alphabet = new Set([...letters, ...known.join("")]);
  const found = new Set<string>();
  for (let at = 0; at <= letters.length; at++) {
    const before = letters.slice(0, at).join("");
    const [first = "", second = "", ...others] = letters.slice(at);
    const rest = others.join("");
    found.add(before + second + rest).add(before + second + first + rest);
    for (const letter of alphabet)
      found.add(before + letter + second + rest).add(before + letter + first + second + rest);
  }
  found.delete(word);
  return [...found];
}

/** The word with each English ending that leaves it the same stem, so that `property` finds `properties`. */
export function listInflections(word: string): string[] {
  const stem = word.replace(ENDING, "");
  return ENDINGS.map((ending) => stem + ending).filter((form) => form === word || form.replace(ENDING, "") === stem);
}
