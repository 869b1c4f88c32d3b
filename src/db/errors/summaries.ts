import { eq, type SQL, sql } from "drizzle-orm";
import { detectLanguage } from "../../core/errors/paths/file-kinds.ts";
import { RECURRING } from "../../core/insights/patterns.ts";
import type { Summary } from "../../core/insights/summary.ts";
import { splitText } from "../../core/search/fields.ts";
import type { Journal } from "../journal/sessions.ts";
import { errorSummaries, memoryEvents, summarisedProjects } from "../schema/index.ts";
import { Lexemes } from "../search/lexemes.ts";
import { asTenant, type Database, type DatabaseSettings, preferIndexOrder, type Statement } from "../transaction.ts";

export interface ProjectKey {
  workspaceId: string;
  projectId: string;
}

/** A summary, with the other texts that its error is found by. Of those, only the words are stored. */
interface SearchedSummary extends Summary {
  /** Its test's name, the paths and functions of its own frames, its causes and its whole message. */
  context?: string | undefined;
  /** Its diagnosis and its fixes. Empty while it has neither. */
  lessons?: string | undefined;
}

/** Errors as an object held them when `seq` was its latest event number. */
export interface Summaries {
  seq: number;
  errors: SearchedSummary[];
}

/** A delivery and a sweep write the same rows in different orders, and would otherwise deadlock. */
export function lockProject(db: Database, { workspaceId, projectId }: ProjectKey): Statement {
  return db.execute(sql`select pg_advisory_xact_lock(hashtextextended(${`${workspaceId}/${projectId}`}, 0))`);
}

export function putSummaries(db: Database, project: ProjectKey, summaries: Summaries): Statement[] {
  return [preferIndexOrder(db), db.execute(upsertSummaries(project, summaries))];
}

/**
 * Writes the summaries and their rows of the search index. It runs after the logs are written, since an error's
 * language is that of its latest log. The range on `signature` leaves one index that gives the order.
 */
export function upsertSummaries({ workspaceId, projectId }: ProjectKey, { seq, errors }: Summaries): SQL {
  const lexemes = new Lexemes(workspaceId, "error");
  const rows = errors.map(({ context, lessons, ...summary }) => ({
    ...summary,
    words: buildLexemes(lexemes, projectId, { ...summary, context, lessons }),
    language: detectLanguage(summary.file ?? ""),
  }));
  return sql`
    with given as (
      select * from json_to_recordset(${JSON.stringify(rows)}) given (
        signature text, state text, headline text, file text, "seenCount" int, "firstSeenAt" bigint,
        "lastSeenAt" bigint, "fixAt" bigint, words text[], language text
      )
    ), saved as (
      insert into error_summaries (
        workspace_id, project_id, signature, seq, state, headline, file, seen_count, first_seen_at, last_seen_at, fix_at
      )
      select ${workspaceId}, ${projectId}, signature, ${seq}, state, headline, file, "seenCount", "firstSeenAt",
        "lastSeenAt", "fixAt" from given
      on conflict (workspace_id, project_id, signature) do update set
        seq = excluded.seq, state = excluded.state, headline = excluded.headline, file = excluded.file,
        seen_count = excluded.seen_count, first_seen_at = excluded.first_seen_at, last_seen_at = excluded.last_seen_at,
        fix_at = excluded.fix_at
      where error_summaries.seq <= excluded.seq returning signature, state
    ), removed as (
      delete from search_index where workspace_id = ${workspaceId} and project_id = ${projectId}
        and signature = any (array(select signature from saved where state = 'unseen'))
    )
    insert into search_index (workspace_id, kind, id, project_id, signature, listed_at, seen_count, words)
    select ${workspaceId}, 'error', ${projectId}::text || ' ' || signature, ${projectId}, signature, "lastSeenAt",
      "seenCount", array_to_tsvector(array_remove(words || (${lexemes.fact("language", "")}::text || coalesce((
        select left(language, 40) from debug_logs log where workspace_id = ${workspaceId} and project_id = ${projectId}
          and log.signature between given.signature and given.signature
        order by log.signature desc, created_at desc limit 1
      ), language)), null))
    from given where state <> 'unseen' and signature in (select signature from saved)
    on conflict (workspace_id, project_id, signature) where signature is not null do update set
      listed_at = excluded.listed_at, seen_count = excluded.seen_count, words = excluded.words`;
}

function buildLexemes(lexemes: Lexemes, projectId: string, summary: SearchedSummary): string[] {
  const { state, headline, file, seenCount, ciCount = 0, fixAt, context, lessons } = summary;
  // One breakage fails every run of CI until it is mended, which is no return.
  const isRecurring = state === "anti_pattern" || (state === "seen" && seenCount - ciCount >= RECURRING);
  return [
    ...lexemes.words(splitText(`${headline} ${file ?? ""}`), "error"),
    ...lexemes.words(splitText(context), "body"),
    ...lexemes.words(splitText(lessons), "fix"),
    ...lexemes.facts({ projectId, state, recurring: isRecurring ? "yes" : null }),
    ...(lessons ? [lexemes.flag(fixAt === null ? "chained" : "fixed")] : []),
    lexemes.fact("listed", ""),
  ];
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
export async function listSignaturesAfter(
  settings: DatabaseSettings,
  { workspaceId, projectId }: ProjectKey,
  after: string,
  limit: number,
): Promise<string[]> {
  const next = (table: typeof memoryEvents | typeof errorSummaries): SQL => sql`(
    select signature from ${table} where workspace_id = ${workspaceId} and project_id = ${projectId}
      and signature > ${after} order by signature limit ${limit})`;
  const [, { rows }] = await asTenant(settings, workspaceId, (db) => [
    preferIndexOrder(db),
    db.execute<{ signature: string }>(
      sql`${next(memoryEvents)} union all ${next(errorSummaries)} order by signature limit ${limit}`,
    ),
  ]);
  return rows.map(({ signature }) => signature);
}

export async function listSummarisedProjects({ settings, workspaceId }: Journal): Promise<Set<string>> {
  const [rows] = await asTenant(settings, workspaceId, (db) => [
    db.select().from(summarisedProjects).where(eq(summarisedProjects.workspaceId, workspaceId)),
  ]);
  return new Set(rows.map(({ projectId }) => projectId));
}
