import type { Thrown } from "../thrown.ts";
import { isHttpStatus } from "./numbers.ts";

const ASSERTION_TYPE = /Assert|Expectation|Comparison/;
const COMPARES = /\b(?:expect(?:ed)?|assert\w*|want(?:ed)?|actual|should)\b| !==? |^- /i;

/** How runners mark what they left out of a value: `…(4)`, `...`, `[ Array(9) ]`, `[Object]`, `[35 chars]`. */
const ELISION = /…|\.\.\.|\b(?:Array|Object) ?\(|\[(?:Array|Object|\d+ chars)|<value>/;
/** Chai's and Vitest's `expected 1 to be 2`, pytest's `assert 1 == 2`, and unittest's `1 != 2`. */
const COMPARISON =
  /^expected .+ to (?:be(?! (?:last |nth )?called)|(?:deeply |strictly )?equal|match|contain|include|throw) |^assert .+ == |^\S.* != /;

/** What assertion libraries say of any failure, and the values that any check can have. */
const STOCK_WORDS = new Set(
  `a actual an assert be deep deeply defined did didn equal equality error exception expect expected false falsy
  function has have instance is missing nil none not null object ok received should strictly t the throw to true truthy
  undefined value values was`.split(/\s+/),
);
/** First lines of Jest, Node, Vitest, tape and Python's mocks, whose values come under them. */
const HEADING_WITHOUT_VALUES =
  /^expect\(received\)\.\w+\(expected\)|^Expected values to be [\w -]+:$|^Snapshot .* mismatched$|^should be \w+ equ\w+$|^expected "[^"]*" to (?:be|have been) [\w ]*called |^expected call not found\.$|^STACK_TRACE_ERROR$/;
/** The actual value of a pytest assertion, unless it is a date, a path or the like, which signatures mask. */
const ACTUAL_VALUE = /^assert (?:-?[\d.]{1,7}|[[(][\d, ]+[\])]|[^\d@/]+?)(?= ==| =$)/;
/** In the last link of a chain, it shows that the cause was cut off. */
const RAISED_FROM = /^raise .* from (?!None)\w+$/;
/** A runtime prints these for any missing value, and one test can reach many such places. */
const ABOUT_A_MISSING_VALUE =
  /^Cannot (?:read|set) propert.* of (?:undefined|null)|^'NoneType' object |index out of range$|division by zero$/;
/** Abbreviated lines for which the default reporter has more detail. For pytest's other abbreviated lines, none has. */
const HAS_FULLER_REPORT = /^expected |^assert [[{('"].* == [[{('"]/;
const DIFF_LEGEND = /^ *[+-] (?:actual|expected|snapshot)\b/im;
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

/** Whether the line has both values in full. A diff under it then only repeats them, in a layout that varies. */
export function statesBothValues(line: string): boolean {
  return COMPARISON.test(line) && !isAbbreviated(line);
}

/** As `expected false to be true`, `0 !== 1` or `404 !== 200`, which several checks of one test could say. */
export function hasOnlyStockWords(message: string): boolean {
  return (message.match(WORD) ?? []).every(isStockWord);
}

function isStockWord(word: string): boolean {
  return MATCHER.test(word) || STOCK_WORDS.has(word.toLowerCase()) || /^\d$/.test(word) || isHttpStatus(word);
}

/** Whether a reporter or a cut has left out the part of a test's failure that two of its bugs would differ in. */
export function hidesFailure(thrown: Thrown): boolean {
  const { message, frames } = thrown;
  const isPlaced = frames.some(({ line }) => line !== undefined);
  const [first = ""] = message.split("\n", 1);
  const isOneLine = first === message;
  if (!isPlaced && isOneLine && message.endsWith("...")) return !showsActualValue(message.slice(0, -3));
  if (isOneLine && HEADING_WITHOUT_VALUES.test(message)) return true;
  if (!isAssertion(thrown))
    return isPlaced ? RAISED_FROM.test(frames[0]?.statement ?? "") : ABOUT_A_MISSING_VALUE.test(message);
  if (isOneLine && isAbbreviated(message)) return !isPlaced || HAS_FULLER_REPORT.test(message);
  // The stack comes after the diff, so without one the diff may be only its start.
  return !isPlaced && (hasOnlyStockWords(message) || (DIFF_LEGEND.test(message) && !statesBothValues(first)));
}

/** Whether a cut pytest line still has the actual value. The expected one is the same for every bug. */
export function showsActualValue(line: string): boolean {
  const actual = ACTUAL_VALUE.exec(line)?.[0];
  return actual !== undefined && !isAbbreviated(line) && !hasOnlyStockWords(actual);
}

/** As `expected 253 to be 250`, which another check is unlikely to say. Many say `1` and `0`, or `404` and `200`. */
export function hasRareValues(message: string): boolean {
  const numbers = [...new Set(message.match(LONG_NUMBER))];
  return numbers.length >= 2 && !numbers.every(isHttpStatus);
}
