import { and, between, eq, type SQL, sql, sum } from "drizzle-orm";
import type { AnyPgColumn } from "drizzle-orm/pg-core";
import * as z from "zod";
import { ErrorRuns } from "../../core/ci/runs.ts";
import { toDayNumber } from "../../core/limits.ts";
import { MEMORY_STATES, type MemoryState } from "../../core/memory/record.ts";
import type { Journal } from "../journal/sessions.ts";
import { dailyCounts } from "../schema/index.ts";
import {
  asTsQueries,
  Lexemes,
  matchAll,
  matchLexeme,
  Rank,
  rankLessons,
  rankRows,
  type TsQuery,
} from "../search/lexemes.ts";
import { asTenant, preferIndexOrder } from "../transaction.ts";

export const TREND_DAYS = 14;

const Stored = z.object({
  projectId: z.string(),
  signature: z.string(),
  state: z.enum(MEMORY_STATES),
  headline: z.string(),
  file: z.string().nullable(),
  seenCount: z.number(),
  firstSeenAt: z.number(),
  lastSeenAt: z.number(),
  fixAt: z.number().nullable(),
  /** Sightings by day. */
  days: z.record(z.string(), z.number()).nullable(),
  /** Failures in CI by day. Only the first of them are sightings too. */
  ciDays: ErrorRuns.shape.days.nullable(),
});

/** `trend` has the times that it was seen on each of the last days, today's last. */
export type ListedError = Omit<z.infer<typeof Stored>, "days" | "ciDays"> & { trend: number[] };

/** Enough of a row to find the next, in either order. */
export type ListPlace = Pick<ListedError, "seenCount" | "lastSeenAt" | "projectId" | "signature">;

const TOP: ListPlace = { seenCount: 2 ** 31 - 1, lastSeenAt: Number.MAX_SAFE_INTEGER, projectId: "", signature: "" };

const RankedError = Rank.extend({ signature: z.string() });
export type RankedError = z.infer<typeof RankedError>;

interface ErrorFilter {
  projectId?: string | undefined;
  state?: MemoryState | undefined;
  language?: string | undefined;
  /** Its fix failed, or it has none and keeps coming outside CI. */
  isRecurring?: boolean;
}

export interface Listing extends ErrorFilter {
  /** Each must start one of the error's words, or a part of a name. */
  words?: string[];
  /** Most seen first, and not last seen. */
  byCount?: boolean;
  after?: ListPlace | undefined;
  limit: number;
}

export function listErrors(journal: Journal, listing: Listing): Promise<ListedError[]> {
  const { words = [], byCount = false, after = TOP, limit } = listing;
  const lexemes = new Lexemes(journal.workspaceId, "error");
  const parts = [...words.map((word) => lexemes.matchStart(word)), ...buildScope(lexemes, listing)];
  const query = parts.length > 0 ? matchAll(parts) : matchLexeme(lexemes.fact("listed", ""));
  const place = sql`${after.seenCount}, ${after.lastSeenAt}, ${`${after.projectId} ${after.signature}`}`;
  return readErrors(journal, sql`search_matches('error', ${asTsQueries([query])}, ${limit}, ${byCount}, ${place})`);
}

/** Those that hold most of the words, where none need hold them all. */
export function rankErrors(
  journal: Journal,
  words: string[],
  filter: ErrorFilter,
  limit: number,
): Promise<ListedError[]> {
  const lexemes = new Lexemes(journal.workspaceId, "error");
  const match = (word: string): TsQuery => lexemes.matchIn([word], ["error"]);
  return readErrors(journal, rankRows(lexemes, { words, match, scope: buildScope(lexemes, filter), limit }));
}

export async function recallErrors(
  { settings, workspaceId }: Journal,
  projectId: string,
  words: string[],
  limit: number,
): Promise<RankedError[]> {
  const ranked = rankLessons(new Lexemes(workspaceId, "error"), projectId, words, limit);
  const [{ rows }] = await asTenant(settings, workspaceId, (db) => [db.execute(sql`select * from ${ranked}`)]);
  return z.array(RankedError).parse(rows);
}

function buildScope(lexemes: Lexemes, { projectId, state, language, isRecurring }: ErrorFilter): TsQuery[] {
  const facts = lexemes.facts({ projectId, state, recurring: isRecurring ? "yes" : null });
  // Postgres writes a language's lexeme, so its name follows the digest and is no part of it.
  return [...facts, ...(language ? [lexemes.fact("language", "") + language] : [])].map(matchLexeme);
}

/** The summaries that rows of the index name, in their order. */
async function readErrors({ settings, workspaceId }: Journal, found: SQL): Promise<ListedError[]> {
  const today = toDayNumber(Date.now());
  const firstDay = today - TREND_DAYS + 1;
  const [, { rows }] = await asTenant(settings, workspaceId, (db) => [
    preferIndexOrder(db),
    db.execute(sql`
      select json_build_object(
        'projectId', project_id, 'signature', signature, 'state', state, 'headline', headline, 'file', file,
        'seenCount', seen_count, 'firstSeenAt', first_seen_at, 'lastSeenAt', last_seen_at, 'fixAt', fix_at,
        'days', (
          select json_object_agg(day, sightings) from (
            select floor(date_part('epoch', created_at) / 86400) as day, count(*) as sightings from (
              -- An ordered range on the signature, so that with no statistics the index by age is not tried.
              select created_at from debug_logs log
              where log.workspace_id = ${workspaceId} and log.project_id = listed.project_id
                and log.signature between listed.signature and listed.signature
                and created_at >= to_timestamp(${firstDay}::float8 * 86400)
              order by log.signature, created_at
            ) recent group by 1
          ) by_day
        ),
        'ciDays', (
          select event #> '{ci,days}' from memory_events e
          where e.workspace_id = ${workspaceId} and e.project_id = listed.project_id
            and e.signature between listed.signature and listed.signature and event ->> 'type' in ('ran', 'tested')
          order by e.signature desc, e.seq desc limit 1
        )
      ) as error
      from (
        select summary.* from ${found} found, lateral (
          select * from error_summaries where workspace_id = ${workspaceId} and project_id = found.project_id
            and signature >= found.signature order by signature limit 1
        ) summary
      ) listed`),
  ]);
  return rows.map(({ error }) => {
    const { days, ciDays, ...listed } = Stored.parse(error);
    // An error that a session or a proof brought was seen once, and has no log.
    const seenOn = (day: number): number => days?.[day] ?? Number(day === toDayNumber(listed.firstSeenAt));
    const failedOn = (day: number): number => ciDays?.find((each) => each.day === day)?.failures ?? 0;
    return { ...listed, trend: buildTrend(today, (day) => Math.max(seenOn(day), failedOn(day))) };
  });
}

/** A count for each of the last days, today's last. */
export function buildTrend(today: number, countOn: (day: number) => number): number[] {
  return Array.from({ length: TREND_DAYS }, (_, at) => countOn(today - TREND_DAYS + 1 + at));
}

export type DayCounts = Omit<typeof dailyCounts.$inferSelect, "workspaceId" | "projectId" | "handoversUntil">;

const total = (column: AnyPgColumn | SQL): SQL<number> => sum(column).mapWith(Number);

/** Each of the last `length` days, today's last, over all of the workspace's projects. */
export async function readDailyCounts({ settings, workspaceId }: Journal, length: number): Promise<DayCounts[]> {
  const today = toDayNumber(Date.now());
  const first = today - length + 1;
  const { day, errors, fixes, answers, fromMemory, handovers } = dailyCounts;
  // A day from a backup or an earlier release has no such count, and then `debug_error`'s answers are all that is known.
  const handed = sql`case when ${handovers} = 0 then ${fromMemory} else ${handovers} end`;
  const totals = {
    errors: total(errors),
    fixes: total(fixes),
    answers: total(answers),
    fromMemory: total(fromMemory),
    handovers: total(handed),
  };
  const matches = and(eq(dailyCounts.workspaceId, workspaceId), between(day, first, today));
  const [rows] = await asTenant(settings, workspaceId, (db) => [
    db
      .select({ day, ...totals })
      .from(dailyCounts)
      .where(matches)
      .groupBy(day),
  ]);
  const none = { errors: 0, fixes: 0, answers: 0, fromMemory: 0, handovers: 0 };
  return Array.from({ length }, (_, at) => rows.find((row) => row.day === first + at) ?? { ...none, day: first + at });
}

/** Whether the workspace holds any error, and any fix. */
export async function readFirstSteps(journal: Journal): Promise<{ hasError: boolean; hasFix: boolean }> {
  const any = (column: AnyPgColumn): SQL<boolean> => sql`coalesce(bool_or(${column} > 0), false)`;
  const fields = { hasError: any(dailyCounts.errors), hasFix: any(dailyCounts.fixes) };
  const [[found]] = await asTenant(journal.settings, journal.workspaceId, (db) => [
    db.select(fields).from(dailyCounts).where(eq(dailyCounts.workspaceId, journal.workspaceId)),
  ]);
  return found ?? { hasError: false, hasFix: false };
}
