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
  return (await readPrincipals(settings, workspaceId, isGrantId(handle) ? "grants" : "keys", handle)).get(handle);
}

/** By handle: all the unrevoked credentials of one kind, or only the one named. */
export async function readPrincipals(
  settings: DatabaseSettings,
  workspaceId: string,
  kind: "grants" | "keys",
  only?: string,
): Promise<Map<string, Principal>> {
  const [table, handleColumn, expiry] =
    kind === "grants" ? [grants, grants.id, sql`null`] : [apiKeys, apiKeys.hash, apiKeys.expiresAt];
  const isWanted = only === undefined ? undefined : eq(handleColumn, only);
  const [rows] = await asTenant(settings, workspaceId, (db) => [
    db
      .select({
        handle: handleColumn,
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
      .where(and(eq(table.workspaceId, workspaceId), isWanted, isNull(table.revokedAt))),
  ]);
  return new Map(
    rows.map(({ handle, ...row }) => {
      const scopes = row.scopes.filter((scope) => roleAllows(row.role, scope));
      return [handle, { ...row, scopes, expiresAt: row.expiresAt ?? undefined }];
    }),
  );
}
