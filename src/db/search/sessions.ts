import { type SQL, sql } from "drizzle-orm";
import * as z from "zod";
import { CHARS, type Session, STATUSES } from "../../core/journal/rows.ts";
import { shorten } from "../../core/text/printable.ts";
import { type Filter, type Journal, matchesFilter } from "../journal/sessions.ts";
import { journalSessions } from "../schema/index.ts";
import { asTenant, preferIndexOrder } from "../transaction.ts";
import {
  asTsQueries,
  Lexemes,
  matchAll,
  matchAny,
  matchLexeme,
  PROSE,
  Rank,
  rankLessons,
  rankRows,
  type TsQuery,
} from "./lexemes.ts";

/** Those that worked, then the latest. */
export const FIXES_IN_HIT = 10;

export interface Hit extends Rank {
  session: Session;
}

export interface Page {
  offset: number;
  limit: number;
}

/** The spellings of one word of a query. The first is as it was typed. */
export type Spellings = [string, ...string[]];

const text = z.string().transform((whole) => shorten(whole, CHARS.short));
const optional = text.nullable();
const common = { id: z.string(), author: z.string(), created_at: z.number() };

// Not the rows' own schemas, which would redact again.
const Stored = z.object({
  ...common,
  title: z.string(),
  description: optional,
  error_message: optional,
  error_type: optional,
  stack_trace: optional,
  environment: optional,
  language: optional,
  framework: optional,
  tags: z.array(z.string()),
  status: z.enum(STATUSES),
  updated_at: z.number(),
  closed_at: z.number().nullable(),
  project_id: z.string(),
  signature: optional,
  chain: z
    .object({
      category: z.string().optional(),
      files: z.array(z.string()),
      trigger: z.string().optional(),
      errorFile: z.string().optional(),
      causeFile: z.string().optional(),
    })
    .nullable(),
  fixes: z.array(
    z.object({
      ...common,
      session_id: z.string(),
      description: text,
      code_snippet: optional,
      worked: z.boolean(),
      notes: optional,
    }),
  ),
});
const Hits = z.tuple([z.object({ sessions: z.array(Stored.nullable()), ranks: z.array(Rank).nullable() })]);

const whole = z.string().nullable();
const SessionError = z.object({ id: z.string(), error_message: whole, error_type: whole, stack_trace: whole });
export type SessionError = z.infer<typeof SessionError>;

/** Newest first, and without their fixes. */
export function listNewestSessions(journal: Journal, filter: Filter, { offset, limit }: Page): Promise<Hit[]> {
  const newest = sql`(
    select id, 0 as score from ${journalSessions} where ${matchesFilter(journal, filter)}
    order by created_at desc, id desc limit ${limit} offset ${offset})`;
  return readHits(journal, newest, 0);
}

/** Sessions with every word. Score 1 has them all in its title and tags, 2 with its error too, and 3 anywhere. */
export function matchSessions(journal: Journal, words: Spellings[], filter: Filter, page: Page): Promise<Hit[]> {
  const [lexemes, scope] = narrow(journal, filter);
  const tiers = [
    words.map((spellings) => lexemes.matchIn(spellings, ["title"])),
    words.map((spellings) => lexemes.matchIn(spellings, ["title", "error"])),
    words.map(([typed, ...others]) =>
      matchAny([lexemes.matchStart(typed), ...others.map((word) => lexemes.matchAnywhere(word))]),
    ),
  ].map((tier) => matchAll([...tier, ...scope]));
  const matches = sql`search_matches('session', ${asTsQueries(tiers)}, ${page.offset + page.limit})`;
  return readHits(journal, sql`(select * from ${matches} offset ${page.offset})`);
}

export function rankSessions(journal: Journal, words: string[], filter: Filter, limit: number): Promise<Hit[]> {
  const [lexemes, scope] = narrow(journal, filter);
  return readHits(journal, rankRows(lexemes, { words, scope, limit }));
}

export function recallSessions(journal: Journal, projectId: string, words: string[], limit: number): Promise<Hit[]> {
  return readHits(journal, rankLessons(new Lexemes(journal.workspaceId, "session"), projectId, words, limit));
}

/** The whole errors of the sessions that hold most of `words` in their error, and of `testWords` anywhere. */
export async function rankSessionErrors(
  journal: Journal,
  { words, testWords }: Record<"words" | "testWords", string[]>,
  filter: Filter,
  limit: number,
): Promise<SessionError[]> {
  const [lexemes, scope] = narrow(journal, filter);
  const match = (word: string): TsQuery => lexemes.matchIn([word], testWords.includes(word) ? PROSE : ["error"]);
  const ranked = rankRows(lexemes, { words, match, scope, same: matchLexeme(lexemes.sameError(words)), limit });
  const [, { rows }] = await asTenant(journal.settings, journal.workspaceId, (db) => [
    preferIndexOrder(db),
    db.execute(sql`
      select session.* from ${ranked} ranked, lateral (
        select id, error_message, error_type, stack_trace from ${journalSessions}
        where workspace_id = ${journal.workspaceId} and id >= ranked.id order by id limit 1
      ) session`),
  ]);
  return z.array(SessionError).parse(rows);
}

export function readScoredSessions(journal: Journal, scored: { id: string; score: number }[]): Promise<Hit[]> {
  return readHits(journal, sql`(select * from json_to_recordset(${JSON.stringify(scored)}) s (id text, score float8))`);
}

/** Those of the words that some session of the workspace has, whole or as the start of a word. */
export async function findKnownWords(
  { settings, workspaceId }: Journal,
  words: string[],
  match: "matchAnywhere" | "matchStart",
): Promise<Set<string>> {
  if (words.length === 0) return new Set();
  const lexemes = new Lexemes(workspaceId, "session");
  const queries = asTsQueries(words.map((word) => lexemes[match](word)));
  const [{ rows }] = await asTenant(settings, workspaceId, (db) => [
    db.execute<{ place: number }>(sql`select search_known(${queries}) as place`),
  ]);
  return new Set(rows.flatMap(({ place }) => words[place - 1] ?? []));
}

function narrow({ workspaceId }: Journal, filter: Filter): [lexemes: Lexemes, scope: TsQuery[]] {
  const lexemes = new Lexemes(workspaceId, "session");
  return [lexemes, lexemes.facts({ ...filter }).map(matchLexeme)];
}

/** The sessions that rows of `id` and `score` name, in their order and in the same round trip. */
async function readHits({ settings, workspaceId }: Journal, ranked: SQL, fixes = FIXES_IN_HIT): Promise<Hit[]> {
  // One character more than is kept shows that there was more.
  const sessions = sql`journal_hits(array_agg(id), ${fixes}, ${CHARS.short + 1})`;
  const [{ rows }] = await asTenant(settings, workspaceId, (db) => [
    db.execute(sql`select ${sessions} as sessions, json_agg(ranked) as ranks from ${ranked} ranked`),
  ]);
  const [found] = Hits.parse(rows);
  return (found.ranks ?? []).flatMap((rank, at) => {
    const session = found.sessions[at];
    return session ? { ...rank, session: { ...session, commands: [] } } : [];
  });
}
