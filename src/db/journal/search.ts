import { type SQL, sql } from "drizzle-orm";
import * as z from "zod";
import type { Session } from "../../core/journal/rows.ts";
import { asTerms, ends, errorTerms, type Field, isNumber } from "../../core/journal/terms.ts";
import { journalSessions } from "../schema/index.ts";
import { asTenant } from "../transaction.ts";
import { type Hit, hitsOf } from "./search-hits.ts";
import { all, any, having, Lexemes, type Query } from "./search-lexemes.ts";
import { type Filter, fitting, type Journal } from "./sessions.ts";

export interface Page {
  offset: number;
  limit: number;
}

/** The spellings of one word of a query. The first is as it was typed. */
export type Spellings = [string, ...string[]];

/** Code and output share words with everything. */
const PROSE: Field[] = ["title", "error", "body", "fix"];

const queries = (list: Query[]): SQL => sql`${sql.param(list)}::tsquery[]`;

/** Sessions with every word. Score 1 has them all in its title and tags, 2 with its error too, and 3 anywhere. */
export function matchingSessions(journal: Journal, words: Spellings[], filter: Filter, page: Page): Promise<Hit[]> {
  const lexemes = new Lexemes(journal.workspaceId);
  const wholeIn = (...fields: Field[]): Query[] =>
    words.map((spellings) => any(spellings.map((term) => lexemes.whole(term, fields))));
  const anywhere = words.map(([typed, ...others]) =>
    any([lexemes.startOfWord(typed), ...others.map((term) => lexemes.anywhere(term))]),
  );
  const scope = lexemes.filter(filter).map(having);
  const tiers = [wholeIn("title"), wholeIn("title", "error"), anywhere].map((tier) => all([...tier, ...scope]));
  const ranked = sql`journal_search(${queries(tiers)}, ${page.offset + page.limit})`;
  return hitsOf(journal, sql`select * from ${ranked} offset ${page.offset}`);
}

/** Those of the terms that some session of the workspace has, as a word or as the start of one. */
export async function knownTerms(
  { settings, workspaceId }: Journal,
  terms: string[],
  as: "anywhere" | "startOfWord",
): Promise<Set<string>> {
  if (terms.length === 0) return new Set();
  const lexemes = new Lexemes(workspaceId);
  const [{ rows }] = await asTenant(settings, workspaceId, (db) => [
    db.execute(sql`select journal_known(${queries(terms.map((term) => lexemes[as](term)))}) as place`),
  ]);
  const places = z.array(z.object({ place: z.number() })).parse(rows);
  return new Set(places.flatMap(({ place }) => terms[place - 1] ?? []));
}

/** Scored from 0 to 1, by how much of the terms each has. */
export function closestSessions(journal: Journal, terms: string[], filter: Filter, limit: number): Promise<Hit[]> {
  const lexemes = new Lexemes(journal.workspaceId);
  return closest(journal, { terms, fields: PROSE, scope: lexemes.filter(filter).map(having), limit });
}

/** Scored from 0 to 1, by how alike the two errors' words are. */
export function similarErrors(journal: Journal, message: string, filter: Filter, limit: number): Promise<Hit[]> {
  const lexemes = new Lexemes(journal.workspaceId);
  const terms = errorTerms(message);
  const same = having(lexemes.sameError(terms));
  return closest(journal, { terms, fields: ["error"], scope: lexemes.filter(filter).map(having), same, limit });
}

/** The project's sessions that share most with these words, of those with a fix that worked or a chain. */
export async function recallSessions(
  journal: Journal,
  projectId: string,
  words: string[],
  limit: number,
): Promise<Session[]> {
  const lexemes = new Lexemes(journal.workspaceId);
  const scope = [...lexemes.filter({ projectId }).map(having), any([lexemes.fixed, lexemes.chained].map(having))];
  const hits = await closest(journal, { terms: ends(asTerms(words)), fields: PROSE, scope, limit });
  return hits.map(({ session }) => session);
}

/** Newest first, and without their fixes. */
export async function listSessions(journal: Journal, filter: Filter, { offset, limit }: Page): Promise<Session[]> {
  const ranked = sql`
    select id, 0 as score from ${journalSessions} where ${fitting(journal, filter)}
    order by created_at desc, id desc limit ${limit} offset ${offset}`;
  return (await hitsOf(journal, ranked, 0)).map(({ session }) => session);
}

interface Closest {
  terms: string[];
  fields: Field[];
  scope: Query[];
  same?: Query;
  limit: number;
}

async function closest(journal: Journal, { terms, fields, scope, same, limit }: Closest): Promise<Hit[]> {
  if (terms.length === 0) return [];
  const lexemes = new Lexemes(journal.workspaceId);
  // A number is as often a line, a port or a pid as it is a code.
  const worths = terms.map((term) => (isNumber(term) ? 0.4 : 1));
  return hitsOf(
    journal,
    sql`select * from journal_closest(
      ${queries(terms.map((term) => lexemes.whole(term, fields)))}, ${sql.param(worths)},
      ${scope.length > 0 ? all(scope) : null}, ${same ?? null}, ${having(lexemes.fixed)}, ${limit}
    )`,
  );
}
