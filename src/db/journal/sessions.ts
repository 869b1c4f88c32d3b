import { and, count, desc, eq, isNotNull, type SQL, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import {
  type Authored,
  type CommandRow,
  ENTRIES_READ,
  type FixRow,
  type Session,
  STATUSES,
  type Status,
  type StoredSession,
} from "../../core/journal/rows.ts";
import { percent, type Stats } from "../../core/journal/stats.ts";
import { projectDeleted } from "../../core/projects/project.ts";
import { journalCommands, journalFixes, journalSessions } from "../schema/index.ts";
import { indexSessions } from "../search/index-sessions.ts";
import { asTenant, type DatabaseSettings, eqIfGiven, ignoreViolation, type Statement } from "../transaction.ts";
import { COMMAND, FIX, insertRows, SESSION } from "./rows.ts";

/** One workspace's journal. */
export interface Journal {
  settings: DatabaseSettings;
  workspaceId: string;
}

export interface Filter {
  projectId?: string | undefined;
  status?: Status | undefined;
  language?: string | undefined;
  framework?: string | undefined;
}

export function matchesFilter({ workspaceId }: Journal, filter: Filter): SQL | undefined {
  return and(
    eq(journalSessions.workspaceId, workspaceId),
    eqIfGiven(journalSessions.project_id, filter.projectId),
    eqIfGiven(journalSessions.status, filter.status),
    eqIfGiven(journalSessions.language, filter.language),
    eqIfGiven(journalSessions.framework, filter.framework),
  );
}

function withId({ workspaceId }: Journal, id: string): SQL | undefined {
  return and(eq(journalSessions.workspaceId, workspaceId), eq(journalSessions.id, id));
}

export async function findSession(journal: Journal, id: string): Promise<StoredSession | undefined> {
  const [[row]] = await asTenant(journal.settings, journal.workspaceId, (db) => [
    db.select(SESSION).from(journalSessions).where(withId(journal, id)),
  ]);
  return row;
}

/** Newest first. */
export async function readLatestSessions(
  journal: Journal,
  { signature, author, ...filter }: Filter & { signature?: string; author?: string },
  limit: number,
): Promise<StoredSession[]> {
  const matches = and(
    matchesFilter(journal, filter),
    eqIfGiven(SESSION.signature, signature),
    eqIfGiven(SESSION.author, author),
  );
  const [rows] = await asTenant(journal.settings, journal.workspaceId, (db) => [
    db.select(SESSION).from(journalSessions).where(matches).orderBy(desc(journalSessions.created_at)).limit(limit),
  ]);
  return rows;
}

/** With its latest fixes and commands, oldest first. */
export async function withEntries({ settings, workspaceId }: Journal, session: StoredSession): Promise<Session> {
  const [fixes, commands] = await asTenant(settings, workspaceId, (db) => [
    db
      .select({ ...FIX, code_snippet: keepEnds(FIX.code_snippet) })
      .from(journalFixes)
      .where(and(eq(journalFixes.workspaceId, workspaceId), eq(journalFixes.session_id, session.id)))
      .orderBy(desc(journalFixes.created_at), desc(journalFixes.id))
      .limit(ENTRIES_READ),
    db
      .select({ ...COMMAND, output: keepEnds(COMMAND.output) })
      .from(journalCommands)
      .where(and(eq(journalCommands.workspaceId, workspaceId), eq(journalCommands.session_id, session.id)))
      .orderBy(desc(journalCommands.ran_at), desc(journalCommands.id))
      .limit(ENTRIES_READ),
  ]);
  return { ...session, fixes: fixes.reverse(), commands: commands.reverse() };
}

/** Keeps a long text's ends. No answer has room for more, and a hundred whole ones would strain a Worker's memory. */
function keepEnds(text: PgColumn): SQL<string | null> {
  return sql`case when length(${text}) > 17000 then left(${text}, 16000) || '…' || right(${text}, 1000) else ${text} end`;
}

export interface FixCounts {
  tried: number;
  firstWorked: Authored<FixRow> | undefined;
}

/** Covers all of a session's fixes, and not only the latest. */
export async function countFixes({ settings, workspaceId }: Journal, sessionId: string): Promise<FixCounts> {
  const own = and(eq(journalFixes.workspaceId, workspaceId), eq(journalFixes.session_id, sessionId));
  const worked = and(own, eq(journalFixes.worked, true));
  const [[all], [firstWorked]] = await asTenant(settings, workspaceId, (db) => [
    db.select({ count: count() }).from(journalFixes).where(own),
    db.select(FIX).from(journalFixes).where(worked).orderBy(journalFixes.created_at, journalFixes.id).limit(1),
  ]);
  return { tried: all?.count ?? 0, firstWorked };
}

export async function insertSession({ settings, workspaceId }: Journal, session: StoredSession): Promise<void> {
  await asTenant(settings, workspaceId, (db) => insertRows(db, workspaceId, { sessions: [session] })).catch((error) => {
    ignoreViolation("foreignKey")(error);
    throw projectDeleted();
  });
}

/** False when there is no such session. A fix that worked resolves it. */
export async function insertEntry(journal: Journal, entry: Authored<FixRow> | Authored<CommandRow>): Promise<boolean> {
  const isFix = "worked" in entry;
  const at = isFix ? entry.created_at : entry.ran_at;
  const resolved = { status: "resolved", closed_at: sql`coalesce(${journalSessions.closed_at}, ${at})` } as const;
  const updatedAt = sql`greatest(${journalSessions.updated_at} + 1, ${at})`;
  const changes = { updated_at: updatedAt, ...(isFix && entry.worked && resolved) };
  const stored = await asTenant(journal.settings, journal.workspaceId, (db): Statement[] => [
    db.update(journalSessions).set(changes).where(withId(journal, entry.session_id)),
    ...insertRows(db, journal.workspaceId, isFix ? { fixes: [entry] } : { commands: [entry] }),
  ]).catch(ignoreViolation("foreignKey"));
  return stored !== undefined;
}

/** Writes `after` over `before`. False, and nothing is written, when the session has changed or gone since. */
export async function replaceSession(journal: Journal, before: StoredSession, after: StoredSession): Promise<boolean> {
  const { title, description, tags, status, updated_at, closed_at, chain } = after;
  // If the row has changed, this is null and aborts the transaction. Over HTTP there is no other way to skip the
  // index's update.
  const ifUnchanged = sql`case when ${journalSessions.updated_at} = ${before.updated_at} then ${updated_at}::bigint end`;
  const changes = { title, description, tags, status, closed_at, chain, updated_at: ifUnchanged };
  const written = await asTenant(journal.settings, journal.workspaceId, (db) => [
    db.update(journalSessions).set(changes).where(withId(journal, before.id)).returning({ id: journalSessions.id }),
    ...indexSessions(db, journal.workspaceId, [after]),
  ]).catch(ignoreViolation("notNull", "foreignKey"));
  return written?.[0].length === 1;
}

export async function deleteSession(journal: Journal, id: string): Promise<void> {
  await asTenant(journal.settings, journal.workspaceId, (db) => [
    db.delete(journalSessions).where(withId(journal, id)),
  ]);
}

const COMMONEST = 10;

export async function readStats(journal: Journal, projectId: string | undefined): Promise<Stats> {
  const [statuses, languages, types] = await asTenant(journal.settings, journal.workspaceId, (db) => {
    const tally = (column: PgColumn) =>
      db
        .select({ value: sql<string>`${column}`, count: count() })
        .from(journalSessions)
        .where(and(matchesFilter(journal, { projectId }), isNotNull(column)))
        .groupBy(column)
        .orderBy(desc(count()), column)
        .limit(COMMONEST);
    return [tally(journalSessions.status), tally(journalSessions.language), tally(journalSessions.error_type)];
  });
  const [open = 0, resolved = 0, abandoned = 0] = STATUSES.map(
    (status) => statuses.find(({ value }) => value === status)?.count,
  );
  return {
    total: open + resolved + abandoned,
    resolved,
    open,
    abandoned,
    resolutionRate: percent(resolved, resolved + abandoned),
    byLanguage: languages.map(({ value, count }) => ({ language: value, count })),
    topErrorTypes: types.map(({ value, count }) => ({ error_type: value, count })),
  };
}
