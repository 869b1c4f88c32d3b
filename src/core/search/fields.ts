import type { CommandRow, FixRow, StoredSession } from "../journal/rows.ts";
import { parseSearchQuery, QUERY_WORDS } from "./query.ts";
import { keepEnds, limitWords, splitNames, splitWords } from "./words.ts";

/** Where in a session or an error a word stands. */
export type Field = "title" | "error" | "body" | "fix" | "output";
type Text = string | null | undefined;

// With words of 24 characters, these keep a row under the megabyte that Postgres allows a tsvector.
export const FIELD_WORDS = 3_600;
export const TEXT_WORDS = 1_200;
const TITLE_WORDS = 400;
export const NAME_PARTS = 1_000;

/** A text's words, and then the parts of its names as far as there is room. */
export function splitText(text: Text): string[] {
  if (!text) return [];
  return [...new Set([...limitWords(splitWords(text), TEXT_WORDS), ...splitNames(text)])].slice(0, TEXT_WORDS);
}

interface SessionWords extends Record<"title" | "error" | "body", string[]> {
  /** The words of `error` that come from the message, and not only from the type. */
  message: string[];
}

export function splitSession(session: StoredSession): SessionWords {
  const { description, error_message, error_type, stack_trace, environment, language, framework, chain } = session;
  const heading = [session.title, ...session.tags].join("\n");
  const causes = Object.values(chain ?? {}).flat();
  const texts = [heading, description, error_message, error_type, environment, language, framework, ...causes];
  const whole = [...texts, stack_trace].join("\n");

  const title = splitWords(heading).slice(0, TITLE_WORDS);
  const message = splitMessage(error_message || stack_trace || "");
  const error = [...new Set([...message, ...keepEnds(splitWords(error_type ?? ""), QUERY_WORDS)])];
  const taken = new Set([...title, ...error]);
  const others = splitWords(whole).filter((word) => !taken.has(word));
  const body = [...limitWords(others, FIELD_WORDS), ...splitNames(whole).slice(0, NAME_PARTS)];
  return { title, message, error, body };
}

/** A long text is cut as a query is, which keeps its error even from the middle of a log. */
function splitMessage(text: string): string[] {
  const words = splitWords(text);
  return words.length <= QUERY_WORDS ? words : parseSearchQuery(text).words;
}

/** What was tried has a field of its own, which no amount of output can fill. */
export function splitEntries(fixes: FixRow[], commands: CommandRow[]): Record<"fix" | "output", string[]> {
  const splitEach = (texts: Text[]): string[] => [...new Set(texts.flatMap(splitText))].slice(0, FIELD_WORDS);
  const descriptions = fixes.flatMap(({ description, notes }) => [description, notes]);
  const tried = [...descriptions, ...commands.map(({ command }) => command)];
  const outputs = [...fixes.map(({ code_snippet }) => code_snippet), ...commands.map(({ output }) => output)];
  return { fix: splitEach(tried), output: splitEach(outputs) };
}
