import { and, desc, eq, isNotNull, type SQL, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import * as z from "zod";
import { Observed, OUTCOMES, Reported, Sighted } from "../core/memory/events.ts";
import type { Journal } from "./journal/sessions.ts";
import { debugLogs, outcomes } from "./schema/index.ts";
import { asTenant, preferIndexOrder } from "./transaction.ts";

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
  /** It was seen in a run's output, and got no answer. */
  isFromRun: boolean;
  filesRead: string[];
  author: string;
  outcome: Outcome | null;
}

export type WholeLog = ListedLog & { sighting: Sighted; reports: Reported[]; proof: Observed | undefined };

export interface Feedback extends Position {
  projectId: string;
  text: string;
  outcome: Outcome;
  author: string;
  headline: string | null;
}

// In a query of one table drizzle leaves columns unqualified, so subqueries name the outer table themselves.

/** The event that a row of `outer` was made from. */
function selectEvent(outer: string): SQL {
  const row = sql.identifier(outer);
  return sql`(select e.event from memory_events e
    where (e.workspace_id, e.project_id, e.seq) = (${row}.workspace_id, ${row}.project_id, ${row}.seq))`;
}

/** Empty when the event is gone: an outcome whose log never arrived outlives the forgetting of its error. */
function selectAuthor(outer: string): SQL<string> {
  return sql`coalesce(${selectEvent(outer)} -> 'by' ->> 'email', '')`;
}

const LAST_REPORT = sql`(select o.result from outcomes o
  where (o.workspace_id, o.log_id) = (debug_logs.workspace_id, debug_logs.id) order by o.seq desc limit 1)`;

/**
 * The proof that names the log. A proof from `dejabug run` or the hook names none, so a log with no report takes the
 * next one that its author made for its error, within the week for which a laptop remembers a failure.
 */
const PROOF = sql`(select e.event from memory_events e
  where (e.workspace_id, e.project_id, e.signature)
      = (debug_logs.workspace_id, debug_logs.project_id, debug_logs.signature)
    and e.seq > debug_logs.seq and e.event ->> 'type' = 'observed'
    and (e.event ->> 'logId' = debug_logs.id or (
      e.event -> 'by' ->> 'id' = debug_logs.user_id and ${LAST_REPORT} is null
      and to_timestamp((e.event ->> 'at')::float8 / 1000)
        between debug_logs.created_at and debug_logs.created_at + interval '7 days'
    ))
  order by e.seq limit 1)`;

const OUTCOME_OF_LOG = sql`case when ${PROOF} is null then ${LAST_REPORT} else 'verified' end`;

const LOG = {
  id: debugLogs.id,
  at: debugLogs.createdAt,
  projectId: debugLogs.projectId,
  signature: debugLogs.signature,
  headline: debugLogs.headline,
  engine: debugLogs.engine,
  isFromRun: sql<boolean>`coalesce(${selectEvent("debug_logs")} @> '{"isFromRun": true}', false)`,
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
  const [, [log], reports] = await asTenant(settings, workspaceId, (db) => [
    preferIndexOrder(db),
    db
      .select({ ...LOG, event: selectEvent("debug_logs"), proof: PROOF })
      .from(debugLogs)
      .where(and(eq(debugLogs.workspaceId, workspaceId), eq(debugLogs.id, id))),
    db
      .select({ event: selectEvent("outcomes") })
      .from(outcomes)
      .where(and(eq(outcomes.workspaceId, workspaceId), eq(outcomes.logId, id)))
      .orderBy(outcomes.seq),
  ]);
  if (!log) return undefined;
  const [sighting, proof] = [Sighted.parse(log.event), Observed.optional().parse(log.proof ?? undefined)];
  return { ...log, sighting, proof, reports: reports.map(({ event }) => Reported.parse(event)) };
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
