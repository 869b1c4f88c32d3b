import { sql } from "drizzle-orm";
import { auditOnce } from "./audit.ts";
import { tombstones } from "./schema/index.ts";
import { asAccounts, asTenant, type DatabaseSettings } from "./transaction.ts";

/** Small enough for sessions and events of the largest size to stay far inside a transaction's 10 s. */
export const BATCH_ROWS = 500;

/** From here on Postgres takes no row of the project. A repeat adds nothing to the audit trail. */
export async function markProjectDeleted(
  settings: DatabaseSettings,
  workspaceId: string,
  id: string,
  actor: string,
): Promise<void> {
  await asAccounts(settings, (db) => [
    db.insert(tombstones).values({ workspaceId, id }).onConflictDoNothing(),
    auditOnce(db, { workspaceId, actor, action: "project_deleted", subject: id }),
  ]);
}

/** Deletes one batch of a marked project's rows. True once none is left. */
export async function purgeProject(settings: DatabaseSettings, workspaceId: string, id: string): Promise<boolean> {
  const [{ rows }] = await asTenant(settings, workspaceId, (db) => [
    db.execute(sql`select 1 where purge_project(${id}, ${BATCH_ROWS})`),
  ]);
  return rows.length > 0;
}
