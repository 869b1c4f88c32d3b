import { sql } from "drizzle-orm";
import { asAccounts, asTenant, type DatabaseSettings } from "./transaction.ts";

export interface StoredBytes {
  own: number;
  /** In the other teams that this team's creator made, unless they have a limit of their own. */
  otherTeams: number;
}

export async function measureStorage(settings: DatabaseSettings, workspaceId: string): Promise<StoredBytes> {
  const [[stored = { own: 0, otherTeams: 0 }]] = await asTenant(settings, workspaceId, (db) => [
    db.select({ own: sql<number>`own`, otherTeams: sql<number>`other_teams` }).from(sql`measure_storage()`),
  ]);
  return stored;
}

/** Throws if Postgres cannot add a few pages to its disk. */
export async function checkDatabaseDisk(settings: DatabaseSettings): Promise<void> {
  await asAccounts(settings, (db) => [db.execute(sql`select check_disk()`)]);
}
