import { type SQL, sql } from "drizzle-orm";
import * as z from "zod";
import { digest } from "../../core/digest.ts";
import type { Status } from "../../core/journal/rows.ts";
import type { Field } from "../../core/search/fields.ts";
import { listInflections } from "../../core/search/query.ts";
import { isNumber } from "../../core/search/words.ts";

// A row of the index is one tsvector of lexemes like `9f3c1timeout.t`: the end of its workspace's id, "#" if it is an
// error, a word, and its field. That prefix spares a search the entries of other tenants and of the other kind. It is
// not what keeps tenants apart: the SQL functions do that.

/** The text of a tsquery. */
export type TsQuery = string;

/** `fixed`: it has a fix that worked. `chained`: it has a diagnosis or a causal chain. */
type Flag = Status | "fixed" | "chained";

export const fieldSuffix = (field: Field): string => `.${field[0]}`;

export const matchAll = (queries: TsQuery[]): TsQuery => `(${queries.join("&")})`;
export const matchAny = (queries: TsQuery[]): TsQuery => `(${queries.join("|")})`;
export const matchLexeme = (lexeme: string): TsQuery => `'${lexeme.replace(/['\\]/g, "$&$&")}'`;

export class Lexemes {
  readonly kind: "session" | "error";
  readonly #prefix: string;

  constructor(workspaceId: string, kind: Lexemes["kind"]) {
    this.kind = kind;
    this.#prefix = workspaceId.slice(-5) + (kind === "error" ? "#" : "");
  }

  words(words: string[], field: Field): string[] {
    return words.map((word) => this.#prefix + word + fieldSuffix(field));
  }

  /** Any of a word's spellings, whole, in any of these fields. */
  matchIn(spellings: string[], fields: Field[]): TsQuery {
    return matchAny(fields.flatMap((field) => this.words(spellings, field)).map(matchLexeme));
  }

  matchAnywhere(word: string): TsQuery {
    return `${matchLexeme(`${this.#prefix}${word}.`)}:*`;
  }

  /** One Latin letter or digit starts too many words to mean any of them. */
  matchStart(word: string): TsQuery {
    return /^[a-z\d]$/.test(word) ? this.matchAnywhere(word) : `${matchLexeme(this.#prefix + word)}:*`;
  }

  // Filters are lexemes too, so that one index answers a whole query. No word starts with "=".

  flag(flag: Flag): string {
    return `${this.#prefix}=${flag}`;
  }

  fact(name: string, value: string): string {
    return `${this.#prefix}=${digest(`${name} ${value}`).slice(0, 20)}`;
  }

  /** One for each value that is given. */
  facts({ status, ...facts }: { status?: Status | undefined; [name: string]: string | null | undefined }): string[] {
    const given = Object.entries(facts).flatMap(([name, value]) => (value ? this.fact(name, value) : []));
    return status ? [...given, this.flag(status)] : given;
  }

  sameError(words: string[]): string {
    return this.fact("error", words.toSorted().join(" "));
  }
}

/** Code and output share words with everything. */
export const PROSE: Field[] = ["title", "error", "body", "fix"];
/** A number is as often a line, a port or a pid as it is a code. */
const NUMBER_WORTH = 0.4;

/** `matched` has the places, from 1, of the query's words that a row holds. */
export const Rank = z.object({ score: z.number(), matched: z.array(z.number()).default([]) });
export type Rank = z.infer<typeof Rank>;

interface Ranking {
  words: string[];
  /** What counts as holding a word. By default, that word in any prose. */
  match?: (word: string) => TsQuery;
  scope: TsQuery[];
  same?: TsQuery;
  limit: number;
}

export const asTsQueries = (queries: TsQuery[]): SQL => sql`${sql.param(queries)}::tsquery[]`;

/** The rows that hold most of the words, scored from 0 to 1. The arguments are those of `search_closest`. */
export function rankRows(lexemes: Lexemes, { words, match, scope, same, limit }: Ranking): SQL {
  const terms = words.map(match ?? ((word) => lexemes.matchIn([word], PROSE)));
  const worths = words.map((word) => (isNumber(word) ? NUMBER_WORTH : 1));
  return sql`search_closest(
    ${lexemes.kind}, ${asTsQueries(terms)}, ${sql.param(worths)}, ${scope.length > 0 ? matchAll(scope) : null},
    ${same ?? null}, ${matchLexeme(lexemes.flag("fixed"))}, ${limit}
  )`;
}

/** The same, among a project's rows that have a fix or a diagnosis, and with any ending of each word. */
export function rankLessons(lexemes: Lexemes, projectId: string, words: string[], limit: number): SQL {
  const hasLesson = matchAny([lexemes.flag("fixed"), lexemes.flag("chained")].map(matchLexeme));
  const scope = [matchLexeme(lexemes.fact("projectId", projectId)), hasLesson];
  // The other fields hold the names in frames, and "totals" should not find every error that passed through `total()`.
  const inflected: Field[] = [lexemes.kind === "session" ? "title" : "error", "fix"];
  const match = (word: string): TsQuery =>
    matchAny([lexemes.matchIn(listInflections(word), inflected), lexemes.matchIn([word], ["error", "body"])]);
  return rankRows(lexemes, { words, match, scope, limit });
}
