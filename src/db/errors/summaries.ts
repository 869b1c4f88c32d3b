import { eq, type SQL, sql } from "drizzle-orm";
import { languageOfFile } from "../../core/errors/paths/file-kinds.ts";
import type { Summary } from "../../core/insights/summary.ts";
import { byIndex } from "../by-index.ts";
import type { Journal } from "../journal/sessions.ts";
import { errorSummaries, memoryEvents, summarisedProjects } from "../schema/index.ts";
import { asTenant, type Database, type DatabaseSettings, type Statement } from "../transaction.ts";
import { languageMark, lexemesOf } from "./lexemes.ts";

export interface ProjectKey {
  workspaceId: string;
  projectId: string;
}

/** Errors as an object held them when `seq` was its last number. */
export interface Summaries {
  seq: number;
  errors: Summary[];
}

/** A delivery and a sweep write the same rows in different orders, and would otherwise deadlock. */
export function lockProject(db: Database, { workspaceId, projectId }: ProjectKey): Statement {
  return db.execute(sql`select pg_advisory_xact_lock(hashtextextended(${`${workspaceId}/${projectId}`}, 0))`);
}

export function putSummaries(db: Database, project: ProjectKey, summaries: Summaries): Statement[] {
  return [byIndex(db), db.execute(upsertSummaries(project, summaries))];
}

/** It runs after the logs are written. The range on `signature` leaves one index that gives the order. */
export function upsertSummaries({ workspaceId, projectId }: ProjectKey, { seq, errors }: Summaries): SQL {
  const rows = errors.map((summary) => ({
    ...summary,
    words: lexemesOf(workspaceId, projectId, summary),
    language: languageOfFile(summary.file ?? ""),
  }));
  return sql`
    insert into error_summaries (
      workspace_id, project_id, signature, seq, state, headline, file, seen_count, first_seen_at, last_seen_at, fix_at, words
    )
    select ${workspaceId}, ${projectId}, signature, ${seq}, state, headline, file, "seenCount", "firstSeenAt",
      "lastSeenAt", "fixAt", array_to_tsvector(array_remove(words || (${languageMark(workspaceId)}::text || coalesce((
        select left(language, 40) from debug_logs log
        where workspace_id = ${workspaceId} and project_id = ${projectId} and given.state <> 'unseen'
          and log.signature between given.signature and given.signature
        order by log.signature desc, created_at desc limit 1
      ), language)), null))
    from json_to_recordset(${JSON.stringify(rows)}) given (
      signature text, state text, headline text, file text, "seenCount" int, "firstSeenAt" bigint, "lastSeenAt" bigint,
      "fixAt" bigint, words text[], language text
    )
    on conflict (workspace_id, project_id, signature) do update set
      seq = excluded.seq, state = excluded.state, headline = excluded.headline, file = excluded.file,
      seen_count = excluded.seen_count, first_seen_at = excluded.first_seen_at, last_seen_at = excluded.last_seen_at,
      fix_at = excluded.fix_at, words = excluded.words
    where error_summaries.seq <= excluded.seq`;
}

/** For summaries that no event carries. With `isLast`, the project has one for every error. */
export async function saveSummaries(
  settings: DatabaseSettings,
  project: ProjectKey,
  summaries: Summaries,
  { isLast = false } = {},
): Promise<void> {
  const { workspaceId, projectId } = project;
  await asTenant(settings, workspaceId, (db) => [
    lockProject(db, project),
    ...putSummaries(db, project, summaries),
    ...(isLast ? [db.insert(summarisedProjects).values({ workspaceId, projectId }).onConflictDoNothing()] : []),
  ]);
}

/**
 * The signatures of a project's next `limit` events and summaries in that order, so with repeats. A summary has no
 * event left when its error has been given another signature.
 */
export async function signaturesAfter(
  settings: DatabaseSettings,
  { workspaceId, projectId }: ProjectKey,
  after: string,
  limit: number,
): Promise<string[]> {
  const next = (table: typeof memoryEvents | typeof errorSummaries): SQL => sql`(
    select signature from ${table} where workspace_id = ${workspaceId} and project_id = ${projectId}
      and signature > ${after} order by signature limit ${limit})`;
  const [, { rows }] = await asTenant(settings, workspaceId, (db) => [
    byIndex(db),
    db.execute<{ signature: string }>(
      sql`${next(memoryEvents)} union all ${next(errorSummaries)} order by signature limit ${limit}`,
    ),
  ]);
  return rows.map(({ signature }) => signature);
}

export async function summarisedIds({ settings, workspaceId }: Journal): Promise<Set<string>> {
  const [rows] = await asTenant(settings, workspaceId, (db) => [
    db.select().from(summarisedProjects).where(eq(summarisedProjects.workspaceId, workspaceId)),
  ]);
  return new Set(rows.map(({ projectId }) => projectId));
}
