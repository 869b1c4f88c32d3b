import { lt, sql } from "drizzle-orm";
import type { LimitsSaved } from "../core/limits.ts";
import type { MemoryEvent, Numbered } from "../core/memory/events.ts";
import type { ProjectSaved } from "../core/projects/project.ts";
import { lockProject, putSummaries, type Summaries } from "./errors/summaries.ts";
import { debugLogs, memoryEvents, outcomes, projects, workspaceLimits } from "./schema/index.ts";
import { asTenant, type Database, type DatabaseSettings, type Statement } from "./transaction.ts";

// An outbox delivers at least once, so every statement here is harmless when repeated.

/** Events from one object, and so from one workspace. */
export type Delivery<Event> = [Numbered<Event>, ...Numbered<Event>[]];

/** `summaries` are of the errors that the events are about. */
export async function saveMemoryEvents(
  settings: DatabaseSettings,
  delivery: Delivery<MemoryEvent>,
  summaries: Summaries,
): Promise<void> {
  const project = delivery[0].event;
  const rows = delivery.map(({ seq, event }) => {
    return { workspaceId: event.workspaceId, projectId: event.projectId, seq, event };
  });
  await asTenant(settings, project.workspaceId, (db) => [
    lockProject(db, project),
    db.insert(memoryEvents).values(rows).onConflictDoNothing(),
    ...delivery.flatMap((numbered) => insertDerivedRows(db, numbered)),
    applyTombstones(db, delivery),
    ...putSummaries(db, project, summaries),
  ]);
}

function insertDerivedRows(db: Database, { seq, event }: Numbered<MemoryEvent>): Statement[] {
  const { workspaceId, projectId, signature } = event;
  const common = { workspaceId, projectId, seq, userId: event.by.id, createdAt: new Date(event.at) };
  if (event.type === "reported") {
    const { result, toolFeedback } = event.report;
    const row = { ...common, logId: event.logId, result, toolFeedback };
    return [db.insert(outcomes).values(row).onConflictDoNothing()];
  }
  if (event.type === "sighted") {
    const { logId, headline, language, engine, filesRead } = event;
    const row = { ...common, id: logId, signature, headline, language, engine, filesRead };
    return [db.insert(debugLogs).values(row).onConflictDoNothing()];
  }
  return [];
}

/**
 * Applies this delivery's tombstones, and any later ones that arrived first, since a late or repeated delivery may have
 * brought back events that they deleted.
 */
function applyTombstones(db: Database, [{ seq, event }]: Delivery<MemoryEvent>): Statement {
  return db.execute(sql`
    select case type when 'forgotten' then forget_error(project_id, seq) else forget_session(project_id, seq) end
    from (
      select project_id, seq, event ->> 'type' as type from ${memoryEvents}
      where workspace_id = ${event.workspaceId} and project_id = ${event.projectId} and seq >= ${seq} order by seq
    ) since
    where type in ('forgotten', 'unjournaled')`);
}

/** A gate's events: its projects, and the limits that they share. */
export async function saveProjects(
  settings: DatabaseSettings,
  delivery: Delivery<ProjectSaved | LimitsSaved>,
): Promise<void> {
  await asTenant(settings, delivery[0].event.workspaceId, (db) =>
    delivery.map(({ seq, event }) =>
      event.type === "project_saved" ? saveProject(db, seq, event) : saveLimits(db, seq, event),
    ),
  );
}

function saveProject(db: Database, seq: number, { workspaceId, project, at }: ProjectSaved): Statement {
  return db
    .insert(projects)
    .values({ ...project, workspaceId, seq, createdAt: new Date(at) })
    .onConflictDoUpdate({
      target: [projects.workspaceId, projects.id],
      set: { name: project.name, aliases: project.aliases, linkedTo: project.linkedTo ?? null, seq },
      setWhere: lt(projects.seq, seq),
    });
}

function saveLimits(db: Database, seq: number, { workspaceId, limits }: LimitsSaved): Statement {
  const ifNewer = { target: workspaceLimits.workspaceId, set: { limits, seq }, setWhere: lt(workspaceLimits.seq, seq) };
  return db.insert(workspaceLimits).values({ workspaceId, limits, seq }).onConflictDoUpdate(ifNewer);
}
