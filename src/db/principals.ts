import { and, eq, isNull, sql } from "drizzle-orm";
import { isGrantId } from "../core/ids.ts";
import { type Principal, roleAllows } from "../core/principal.ts";
import { WORKSPACE } from "./accounts.ts";
import { apiKeys, grants, memberships, users, workspaces } from "./schema/index.ts";
import { asTenant, type DatabaseSettings } from "./transaction.ts";

/** Whom an unrevoked credential speaks for. `handle` is a grant's id, or a key's hash. */
export async function findPrincipal(
  settings: DatabaseSettings,
  workspaceId: string,
  handle: string,
): Promise<Principal | undefined> {
  const [table, named, expiry] = isGrantId(handle)
    ? [grants, grants.id, sql`null`]
    : [apiKeys, apiKeys.hash, apiKeys.expiresAt];
  const [[row]] = await asTenant(settings, workspaceId, (db) => [
    db
      .select({
        credentialId: table.id,
        scopes: table.scopes,
        expiresAt: sql<number | null>`(extract(epoch from ${expiry}::timestamptz) * 1000)::float8`,
        role: memberships.role,
        user: { id: users.id, email: users.email },
        workspace: WORKSPACE,
      })
      .from(table)
      .innerJoin(memberships, and(eq(memberships.workspaceId, table.workspaceId), eq(memberships.userId, table.userId)))
      .innerJoin(users, eq(users.id, table.userId))
      .innerJoin(workspaces, eq(workspaces.id, table.workspaceId))
      .where(and(eq(table.workspaceId, workspaceId), eq(named, handle), isNull(table.revokedAt))),
  ]);
  if (!row) return undefined;
  const scopes = row.scopes.filter((scope) => roleAllows(row.role, scope));
  return { ...row, scopes, expiresAt: row.expiresAt ?? undefined };
}
