const WORD = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g;
const MIN_LENGTH = 8;
const MAX_MEAN_WORD = 2.9;

/** Names that people write split into words; generated text changes case or turns to digits every few characters. */
export function looksRandom(text: string): boolean {
  const words = splitName(text);
  const length = words.join("").length;
  return length >= MIN_LENGTH && length / words.length <= MAX_MEAN_WORD;
}

/** Splits at punctuation, digits and changes of case: `dbPassword2` is `db`, `Password` and `2`. */
export function splitName(name: string): string[] {
  return name.match(WORD) ?? [];
}
