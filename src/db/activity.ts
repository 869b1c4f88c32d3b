import { and, desc, eq, isNotNull, type SQL, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import * as z from "zod";
import { OUTCOMES, Reported, Sighted } from "../core/memory/events.ts";
import type { Journal } from "./journal/sessions.ts";
import { debugLogs, memoryEvents, outcomes } from "./schema/index.ts";
import { asTenant, preferIndexOrder } from "./transaction.ts";

/** How many events after a log are searched for its proof. It comes soon, and a frequent error has too many. */
const EVENTS_AFTER_LOG = 12;

/** The last row of the page before. */
export interface Position {
  at: Date;
  id: string;
}

const Outcome = z.enum([...OUTCOMES, "verified"]);
export type Outcome = z.infer<typeof Outcome>;

export interface ListedLog extends Position {
  projectId: string;
  signature: string;
  headline: string;
  engine: Sighted["engine"];
  filesRead: string[];
  author: string;
  outcome: Outcome | null;
}

export type WholeLog = ListedLog & { sighting: Sighted; reports: Reported[] };

export interface Feedback extends Position {
  projectId: string;
  text: string;
  outcome: Outcome;
  author: string;
  headline: string | null;
}

// In a query of one table drizzle leaves columns unqualified, so subqueries name the outer table themselves.

/** Empty when the event is gone: an outcome whose log never arrived outlives the forgetting of its error. */
function selectAuthor(outer: string): SQL<string> {
  const row = sql.identifier(outer);
  return sql`coalesce((select e.event -> 'by' ->> 'email' from memory_events e
    where (e.workspace_id, e.project_id, e.seq) = (${row}.workspace_id, ${row}.project_id, ${row}.seq)), '')`;
}

const OUTCOME_OF_LOG = sql`coalesce(
  (select 'verified' from (
    select e.event from memory_events e
    where (e.workspace_id, e.project_id, e.signature)
      = (debug_logs.workspace_id, debug_logs.project_id, debug_logs.signature) and e.seq > debug_logs.seq
    order by e.seq limit ${EVENTS_AFTER_LOG}
  ) later where event @> jsonb_build_object('type', 'observed', 'logId', debug_logs.id) limit 1),
  (select o.result from outcomes o
    where (o.workspace_id, o.log_id) = (debug_logs.workspace_id, debug_logs.id) order by o.seq desc limit 1)
)`;

const LOG = {
  id: debugLogs.id,
  at: debugLogs.createdAt,
  projectId: debugLogs.projectId,
  signature: debugLogs.signature,
  headline: debugLogs.headline,
  engine: debugLogs.engine,
  filesRead: debugLogs.filesRead,
  author: selectAuthor("debug_logs"),
  outcome: OUTCOME_OF_LOG.mapWith((value): Outcome | null => Outcome.parse(value)),
};

function olderThan(position: Position | undefined, at: PgColumn, id: PgColumn): SQL | undefined {
  return position && sql`(${at}, ${id}) < (${position.at.toISOString()}::timestamptz, ${position.id})`;
}

/** Newest first. */
export async function listLogs(journal: Journal, after: Position | undefined, limit: number): Promise<ListedLog[]> {
  const { workspaceId, createdAt, id } = debugLogs;
  const matches = and(eq(workspaceId, journal.workspaceId), olderThan(after, createdAt, id));
  const [, rows] = await asTenant(journal.settings, journal.workspaceId, (db) => [
    preferIndexOrder(db),
    db.select(LOG).from(debugLogs).where(matches).orderBy(desc(createdAt), desc(id)).limit(limit),
  ]);
  return rows;
}

export async function findLog({ settings, workspaceId }: Journal, id: string): Promise<WholeLog | undefined> {
  const eventAt = (row: SQL): SQL<unknown> =>
    sql`(select e.event from ${memoryEvents} e where (e.workspace_id, e.project_id, e.seq) = ${row})`;
  const [, [log], reports] = await asTenant(settings, workspaceId, (db) => [
    preferIndexOrder(db),
    db
      .select({ ...LOG, event: eventAt(sql`(debug_logs.workspace_id, debug_logs.project_id, debug_logs.seq)`) })
      .from(debugLogs)
      .where(and(eq(debugLogs.workspaceId, workspaceId), eq(debugLogs.id, id))),
    db
      .select({ event: eventAt(sql`(outcomes.workspace_id, outcomes.project_id, outcomes.seq)`) })
      .from(outcomes)
      .where(and(eq(outcomes.workspaceId, workspaceId), eq(outcomes.logId, id)))
      .orderBy(outcomes.seq),
  ]);
  if (!log) return undefined;
  return { ...log, sighting: Sighted.parse(log.event), reports: reports.map(({ event }) => Reported.parse(event)) };
}

/** Newest first. Each has the id of its log. */
export async function listFeedback(journal: Journal, after: Position | undefined, limit: number): Promise<Feedback[]> {
  const { workspaceId, createdAt, logId, projectId, result, toolFeedback } = outcomes;
  const [, rows] = await asTenant(journal.settings, journal.workspaceId, (db) => [
    preferIndexOrder(db),
    db
      .select({
        id: logId,
        at: createdAt,
        projectId,
        text: sql<string>`${toolFeedback}`,
        outcome: result,
        author: selectAuthor("outcomes"),
        headline: sql<string | null>`(select l.headline from debug_logs l
          where (l.workspace_id, l.id) = (outcomes.workspace_id, outcomes.log_id))`,
      })
      .from(outcomes)
      .where(and(eq(workspaceId, journal.workspaceId), isNotNull(toolFeedback), olderThan(after, createdAt, logId)))
      .orderBy(desc(createdAt), desc(logId))
      .limit(limit),
  ]);
  return rows;
}
