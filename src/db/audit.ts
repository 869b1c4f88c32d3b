import { and, desc, eq, inArray, lt, type SQL, sql } from "drizzle-orm";
import type { AuditEntry } from "../core/accounts/audit.ts";
import { apiKeys, auditEvents, grants } from "./schema/index.ts";
import { asAccounts, asTenant, type Database, type DatabaseSettings, type Statement } from "./transaction.ts";

export type ListedEntry = Omit<typeof auditEvents.$inferSelect, "workspaceId" | "createdAt"> & { at: Date };

/** A statement for the transaction of the change that it records. With a condition in `when`, put it before the change. */
export function audit(
  db: Database,
  { workspaceId, actor, action, subject, detail }: Omit<AuditEntry, "workspaceId"> & { workspaceId: string | SQL },
  when: SQL = sql`true`,
): Statement {
  return db.execute(
    sql`insert into ${auditEvents} (workspace_id, actor, action, subject, detail)
        select ${workspaceId}, ${actor}, ${action}, ${subject}, ${detail ?? null} where ${when}`,
  );
}

/** For a change that happens once to its subject, however often it is sent. */
export function auditOnce(db: Database, entry: AuditEntry): Statement {
  const { workspaceId, action, subject } = entry;
  const same = sql`(workspace_id, action, subject) = (${workspaceId}, ${action}, ${subject})`;
  return audit(db, entry, sql`not exists (select from ${auditEvents} where ${same})`);
}

/** For a change that is stored outside Postgres. */
export async function recordAudit(settings: DatabaseSettings, entry: AuditEntry): Promise<void> {
  await asAccounts(settings, (db) => [audit(db, entry)]);
}

/** For a later step of something that takes many requests, whose first step a client may have left out. */
export async function recordAuditUnlessRecent(settings: DatabaseSettings, entry: AuditEntry): Promise<void> {
  const { workspaceId, actor, action, subject } = entry;
  const same = sql`(workspace_id, actor, action, subject) = (${workspaceId}, ${actor}, ${action}, ${subject})`;
  const isNew = sql`not exists (select from ${auditEvents} where ${same} and created_at > now() - interval '1 hour')`;
  await asAccounts(settings, (db) => [audit(db, entry, isNew)]);
}

/** Newest first. */
export async function listAudit(
  settings: DatabaseSettings,
  workspaceId: string,
  { before, limit }: { before?: number | undefined; limit: number },
): Promise<ListedEntry[]> {
  const { seq, createdAt: at, actor, action, subject, detail } = auditEvents;
  const fields = { seq, at, actor, action, subject, detail };
  const matches = and(eq(auditEvents.workspaceId, workspaceId), before === undefined ? undefined : lt(seq, before));
  const [rows] = await asTenant(settings, workspaceId, (db) => [
    db.select(fields).from(auditEvents).where(matches).orderBy(desc(seq)).limit(limit),
  ]);
  return rows;
}

/**
 * The names of those among `ids` that are, or were, this workspace's keys, clients and deleted projects. A key or a
 * client is deleted with its membership, and its name is then only in the entry that made it, as `name: scopes`.
 */
export async function readStoredNames(
  settings: DatabaseSettings,
  workspaceId: string,
  ids: string[],
): Promise<{ id: string; name: string | null }[]> {
  const { subject, action, detail } = auditEvents;
  const isWanted = (table: typeof apiKeys | typeof grants): SQL | undefined =>
    and(eq(table.workspaceId, workspaceId), inArray(table.id, ids));
  const isNaming = inArray(action, ["key_created", "client_connected", "project_deleted"]);
  const name = sql<string | null>`case ${action}
    when 'project_deleted' then ${detail} else substring(${detail} from '^(.*): ') end`;
  const lists = await asTenant(settings, workspaceId, (db) => [
    db
      .select({ id: subject, name })
      .from(auditEvents)
      .where(and(eq(auditEvents.workspaceId, workspaceId), inArray(subject, ids), isNaming)),
    db.select({ id: apiKeys.id, name: apiKeys.name }).from(apiKeys).where(isWanted(apiKeys)),
    db.select({ id: grants.id, name: grants.clientName }).from(grants).where(isWanted(grants)),
  ]);
  return lists.flat();
}
