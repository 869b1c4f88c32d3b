import type { Thrown } from "../recognition.ts";
import { isHttpStatus } from "./numbers.ts";

const ASSERTION_TYPE = /Assert|Expectation|Comparison/;
const COMPARES = /\b(?:expect(?:ed)?|assert\w*|want(?:ed)?|actual|should)\b| !==? /i;

/** How runners mark what they left out of a value: `…(4)`, `...`, `[ Array(9) ]`, `[Object]`, `[35 chars]`. */
const ELISION = /…|\.\.\.|\b(?:Array|Object) ?\(|\[(?:Array|Object|Function|\d+ chars)/;
/** Chai's and Vitest's `expected 1 to be 2`, pytest's `assert 1 == 2`, and unittest's `1 != 2`. */
const COMPARISON = /(?:^|: )expected .+ to (?:be|(?:deeply |strictly )?equal) |^assert .+ == |^\S.* != /;

/** What assertion libraries say of any failure, and the values that any check can have. */
const STOCK_WORDS = new Set(
  `a actual an assert be deep deeply defined did didn equal equality error exception expect expected false falsy
  function has have instance is missing nil none not null object ok received should strictly t the throw to true truthy
  undefined value values was`.split(/\s+/),
);
const WORD = /[\p{L}\p{N}]+/gu;
const MATCHER = /^(?:to|assert)[A-Z]/;
const LONG_NUMBER = /(?<![\w.])\d{2,}(?:\.\d+)?/g;

/** A check that a test made, as against an exception that ended it. */
export function isAssertion({ type, message }: Thrown): boolean {
  return type === undefined || type === "Error" ? COMPARES.test(message) : ASSERTION_TYPE.test(type);
}

export function isAbbreviated(text: string): boolean {
  return ELISION.test(text);
}

/** The line holds both values whole, so a diff under it only repeats them, in a layout that each reporter chooses. */
export function statesBothValues(line: string): boolean {
  return COMPARISON.test(line) && !isAbbreviated(line);
}

/** As `expected false to be true`, which every check of a test could say. */
export function hasOnlyStockWords(message: string): boolean {
  return (message.match(WORD) ?? []).every((word) => MATCHER.test(word) || STOCK_WORDS.has(word.toLowerCase()));
}

/** As `expected 253 to be 250`, which another check is unlikely to say. Many say `1` and `0`, or `404` and `200`. */
export function hasRareValues(message: string): boolean {
  const numbers = [...new Set(message.match(LONG_NUMBER))];
  return numbers.length >= 2 && !numbers.every(isHttpStatus);
}
