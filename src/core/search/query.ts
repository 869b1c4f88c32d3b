import { type RecognisedError, recognise } from "../errors/recognise.ts";
import { isAbsolutePath } from "../projects/checkout.ts";
import { isNumber, keepEnds, splitWords } from "./words.ts";

export const QUERY_WORDS = 40;
export const MESSAGE_WORDS = 16;
/** With this many other words, a number is likelier a port or a line that differs each time than the point. */
const WORDS_WITHOUT_NUMBERS = 3;

/** A search box turns a trace's line ends into spaces. These were before a frame. */
const LOST_LINE_END = /(?<! ) (?= {2,}\S|\t|at \S[^:]{0,300}:\d)/g;
/** In a text too long to be one message, or in Python's trace, these were before an error's own line. */
const BEFORE_ERROR = / (?=[\w.]+(?:Error|Exception)\b:)/g;
const MESSAGE_CHARS = 500;
/** A file's path and nothing else, perhaps with a line and a column. */
const PATH = /^(\S+\.[a-z]\w*)(?::\d+){0,2}$/i;

/** What somebody searched for: a few words, a path, a message or a whole trace. */
export interface SearchQuery {
  /** Its words, up to the limit. A trace's begin with those of its error. */
  words: string[];
  /** An error of several lines. Its frames differ between machines, and are alike in unrelated errors. */
  isTrace: boolean;
  /** What to look for to find its error, narrowest first: the message with the test's name, then each alone. */
  errorWords: string[][];
  error: RecognisedError;
}

export function parseSearchQuery(text: string): SearchQuery {
  const { redacted, hasError, errors } = recognise(text.includes("\n") ? text : restoreLineEnds(text));
  const [error] = errors;
  const path = PATH.exec(redacted.trim())?.[1];
  const typed = splitQuery(path ? shortenPath(path) : redacted);
  const isTrace = hasError && redacted.trim().includes("\n");

  const headline = hasError && !path ? splitQuery(error.headline) : typed;
  const named = headline.filter((word) => !isNumber(word));
  const message = (named.length >= WORDS_WITHOUT_NUMBERS ? named : headline).slice(0, MESSAGE_WORDS);
  const test = splitQuery(error.testName ?? "").slice(0, MESSAGE_WORDS);
  const lists = test.length > 0 ? [[...new Set([...message, ...test])], message, test] : [message];
  const words = keepEnds(isTrace ? [...new Set([...message, ...test, ...typed])] : typed, QUERY_WORDS);
  return { words, isTrace, errorWords: lists.filter(({ length }) => length > 0), error };
}

function restoreLineEnds(text: string): string {
  const lines = text.replace(LOST_LINE_END, "\n");
  return text.length > MESSAGE_CHARS || text.startsWith("Traceback ") ? lines.replace(BEFORE_ERROR, "\n") : lines;
}

/** Where an absolute path's project begins is not known, and its end is enough to tell files of one name apart. */
export function shortenPath(file: string): string {
  const names = file.split(/[\\/]/).filter((name) => name !== "" && name !== ".");
  const source = names.lastIndexOf("src");
  return (isAbsolutePath(file) ? names.slice(source >= 0 ? source : -2) : names).join("/");
}

/** Leaves out the last character of an unspaced run, which stands alone in a query but seldom in the text. */
function splitQuery(text: string): string[] {
  const isLastOfRun = (word: string, before = ""): boolean =>
    word >= "\u0e00" && [...word].length === 1 && [...before].length === 2 && before.endsWith(word);
  return splitWords(text).filter((word, at, words) => !isLastOfRun(word, words[at - 1]));
}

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
