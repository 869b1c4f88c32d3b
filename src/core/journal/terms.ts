import type { CommandRow, FixRow, StoredSession } from "./rows.ts";
import { wordsOf } from "./words.ts";

/** Where in a session a word stands. */
export type Field = "title" | "error" | "body" | "fix" | "output";

// Five fields of at most this many words, this long, stay under the megabyte that Postgres allows one session's.
export const FIELD_WORDS = 3_600;
const TITLE_WORDS = 400;
const TERM_CHARS = 24;
const ERROR_WORDS = 40;
const QUERY_WORDS = 40;

export const isNumber = (word: string): boolean => /^\d+$/.test(word);

/** Indexes hold these, so a change here needs them made again. */
function termsOf(...texts: (string | null | undefined)[]): string[] {
  return asTerms(wordsOf(texts.join("\n")));
}

export function asTerms(words: string[]): string[] {
  return [...new Set(words.map((word) => word.slice(0, TERM_CHARS).replace(/[\ud800-\udbff]$/, "")))];
}

/** Both ends, since some errors come before their trace and some after. */
export function ends(terms: string[], max: number = QUERY_WORDS): string[] {
  return terms.length <= max ? terms : [...terms.slice(0, max / 2), ...terms.slice(-max / 2)];
}

export function errorTerms(message: string): string[] {
  return ends(termsOf(message), ERROR_WORDS);
}

/** Without the last character of an unspaced run, which stands alone in a query but seldom in the text. */
export function queryTerms(query: string): string[] {
  const terms = termsOf(query);
  const isLastOfRun = (term: string, before = ""): boolean =>
    term >= "\u0e00" && [...term].length === 1 && [...before].length === 2 && before.endsWith(term);
  return ends(terms.filter((term, at) => !isLastOfRun(term, terms[at - 1])));
}

/** Where there are too many, those with digits go first: line numbers, times and ids fill a log. */
function atMost(max: number, terms: string[]): string[] {
  if (terms.length <= max) return terms;
  const plain = ends(
    terms.filter((term) => !/\d/.test(term)),
    max,
  );
  return [...plain, ...terms.filter((term) => /\d/.test(term))].slice(0, max);
}

interface SessionTerms extends Record<"title" | "error" | "body", string[]> {
  /** Those of `error` that are not only of its type. */
  message: string[];
}

export function sessionTerms(session: StoredSession): SessionTerms {
  const { description, error_message, error_type, stack_trace, environment, language, framework, chain } = session;
  const title = termsOf(session.title, ...session.tags).slice(0, TITLE_WORDS);
  const message = errorTerms(error_message || stack_trace || "");
  const error = [...new Set([...message, ...errorTerms(error_type ?? "")])];
  const causes = Object.values(chain ?? {}).flat();
  const rest = termsOf(
    description,
    error_message,
    error_type,
    environment,
    language,
    framework,
    ...causes,
    stack_trace,
  );
  const taken = new Set([...title, ...error]);
  const others = [...termsOf(session.title, ...session.tags), ...rest].filter((term) => !taken.has(term));
  return { title, message, error, body: atMost(FIELD_WORDS, others) };
}

/** What was tried has room of its own, which no amount of output can fill. */
export function entryTerms(fixes: FixRow[], commands: CommandRow[]): Record<"fix" | "output", string[]> {
  const ofEach = (texts: (string | null)[]): string[] =>
    [...new Set(texts.flatMap((text) => atMost(FIELD_WORDS / 3, termsOf(text))))].slice(0, FIELD_WORDS);
  return {
    fix: ofEach([
      ...fixes.flatMap(({ description, notes }) => [description, notes]),
      ...commands.map(({ command }) => command),
    ]),
    output: ofEach([...fixes.map(({ code_snippet }) => code_snippet), ...commands.map(({ output }) => output)]),
  };
}
