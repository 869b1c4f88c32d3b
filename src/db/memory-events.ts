import { and, count, desc, eq, gt, inArray, lt, max, sql } from "drizzle-orm";
import { MemoryEvent, type Numbered } from "../core/memory/events.ts";
import type { Resigning } from "../core/memory/resign.ts";
import { memoryEvents } from "./schema/index.ts";
import { asTenant, type DatabaseSettings, preferIndexOrder } from "./transaction.ts";

const PAGE = { events: 500, bytes: 2_000_000 };

export interface EventQuery {
  workspaceId: string;
  projectId: string;
  signatures?: string[] | undefined;
}

function matchesQuery({ workspaceId, projectId, signatures }: EventQuery): ReturnType<typeof and> {
  return and(
    eq(memoryEvents.workspaceId, workspaceId),
    eq(memoryEvents.projectId, projectId),
    signatures && inArray(memoryEvents.signature, signatures),
  );
}

/** The next events in order: always one if there is any, then as many as fit a page. */
export async function readEvents(
  settings: DatabaseSettings,
  query: EventQuery,
  afterSeq: number,
): Promise<Numbered<MemoryEvent>[]> {
  const { seq, event } = memoryEvents;
  const size = sql`octet_length(${event}::text)`;
  const [, rows] = await asTenant(settings, query.workspaceId, (db) => {
    const page = db
      .select({ seq, event, before: sql<number>`sum(${size}) over (order by ${seq}) - ${size}`.as("before") })
      .from(memoryEvents)
      .where(and(matchesQuery(query), gt(seq, afterSeq)))
      .orderBy(seq)
      .limit(PAGE.events)
      .as("page");
    return [
      preferIndexOrder(db),
      db.select({ seq: page.seq, event: page.event }).from(page).where(lt(page.before, PAGE.bytes)).orderBy(page.seq),
    ];
  });
  return rows.map((row) => ({ seq: row.seq, event: MemoryEvent.parse(row.event) }));
}

/** Stores the new signatures of events that an earlier release signed. */
export async function saveResignings(
  settings: DatabaseSettings,
  { workspaceId, projectId }: EventQuery,
  changes: { seq: number; fields: Resigning }[],
): Promise<void> {
  await asTenant(settings, workspaceId, (db) => [
    db.execute(sql`select resign_events(${projectId}, ${JSON.stringify(changes)}::jsonb)`),
  ]);
}

/** How many events there are, and the highest number among them. */
export async function measureEvents(
  settings: DatabaseSettings,
  query: EventQuery,
): Promise<{ total: number; highest: number }> {
  const fields = { total: count(), highest: max(memoryEvents.seq) };
  const [[row]] = await asTenant(settings, query.workspaceId, (db) => [
    db.select(fields).from(memoryEvents).where(matchesQuery(query)),
  ]);
  return { total: row?.total ?? 0, highest: row?.highest ?? 0 };
}

/** Newest first, and without the errors' texts, which are most of their size. */
export async function readLatestEvents(
  settings: DatabaseSettings,
  query: EventQuery,
  limit: number,
): Promise<MemoryEvent[]> {
  const event = sql<unknown>`jsonb_set(${memoryEvents.event}, '{text}', '""', false)`;
  const [, rows] = await asTenant(settings, query.workspaceId, (db) => [
    preferIndexOrder(db),
    db.select({ event }).from(memoryEvents).where(matchesQuery(query)).orderBy(desc(memoryEvents.seq)).limit(limit),
  ]);
  return rows.map((row) => MemoryEvent.parse(row.event));
}
