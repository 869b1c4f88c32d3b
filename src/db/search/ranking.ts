import { type SQL, sql } from "drizzle-orm";
import * as z from "zod";
import type { Field } from "../../core/search/fields.ts";
import { listInflections } from "../../core/search/spellings.ts";
import { isNumber } from "../../core/search/words.ts";
import { type Lexemes, matchAll, matchAny, matchLexeme, type TsQuery } from "./lexemes.ts";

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
