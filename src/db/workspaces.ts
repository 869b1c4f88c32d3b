import { eq, isNull, sql } from "drizzle-orm";
import { memberships, users, workspaces } from "./schema/index.ts";
import { asAccounts, type DatabaseSettings } from "./transaction.ts";

/** Each by the operator's name for it: a team's slug, or its user's address. None that is being deleted. */
export async function listWorkspaceNames(settings: DatabaseSettings): Promise<string[]> {
  const name = sql<string>`coalesce(${workspaces.slug}, ${users.email})`;
  const [rows] = await asAccounts(settings, (db) => [
    db
      .select({ name })
      .from(workspaces)
      .leftJoin(users, eq(users.id, workspaces.ownerId))
      .where(isNull(workspaces.deletedWith))
      .orderBy(name),
  ]);
  return rows.map((row) => row.name);
}

export async function listMemberIds(settings: DatabaseSettings, workspaceId: string): Promise<string[]> {
  const [rows] = await asAccounts(settings, (db) => [
    db.select({ id: memberships.userId }).from(memberships).where(eq(memberships.workspaceId, workspaceId)),
  ]);
  return rows.map(({ id }) => id);
}
