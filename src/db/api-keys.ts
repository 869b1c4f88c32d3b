import { and, asc, eq, isNull, or, sql } from "drizzle-orm";
import type { Principal, Scope } from "../core/principal.ts";
import { apiKeys, users, workspaces } from "./schema.ts";
import { asAccounts, asTenant, type DatabaseSettings } from "./transaction.ts";

export interface StoredKey {
  id: string;
  workspaceId: string;
  userId: string;
  hash: string;
  scopes: Scope[];
}

export interface ListedKey {
  id: string;
  email: string;
  team: string | null;
  scopes: Scope[];
  created_at: Date;
  revoked_at: Date | null;
}

export async function insertKey(settings: DatabaseSettings, key: StoredKey): Promise<void> {
  await asAccounts(settings, (db) => [db.insert(apiKeys).values(key)]);
}

export async function findKey(settings: DatabaseSettings, idOrHash: string): Promise<StoredKey | undefined> {
  const [rows] = await asAccounts(settings, (db) => [
    db
      .select()
      .from(apiKeys)
      .where(or(eq(apiKeys.id, idOrHash), eq(apiKeys.hash, idOrHash))),
  ]);
  return rows[0];
}

export async function markRevoked(settings: DatabaseSettings, id: string): Promise<void> {
  await asAccounts(settings, (db) => [
    db
      .update(apiKeys)
      .set({ revokedAt: sql`now()` })
      .where(and(eq(apiKeys.id, id), isNull(apiKeys.revokedAt))),
  ]);
}

export async function listKeys(settings: DatabaseSettings): Promise<ListedKey[]> {
  const [rows] = await asAccounts(settings, (db) => [
    db
      .select({
        id: apiKeys.id,
        email: users.email,
        team: workspaces.slug,
        scopes: apiKeys.scopes,
        created_at: apiKeys.createdAt,
        revoked_at: apiKeys.revokedAt,
      })
      .from(apiKeys)
      .innerJoin(users, eq(users.id, apiKeys.userId))
      .innerJoin(workspaces, eq(workspaces.id, apiKeys.workspaceId))
      .orderBy(asc(apiKeys.createdAt)),
  ]);
  return rows;
}

/** Whom a live key speaks for. */
export async function principalOfKey(
  settings: DatabaseSettings,
  workspaceId: string,
  hash: string,
): Promise<Principal | undefined> {
  const [[row]] = await asTenant(settings, workspaceId, (db) => [
    db
      .select({
        credentialId: apiKeys.id,
        scopes: apiKeys.scopes,
        user: { id: users.id, email: users.email },
        kind: workspaces.kind,
        slug: workspaces.slug,
      })
      .from(apiKeys)
      .innerJoin(users, eq(users.id, apiKeys.userId))
      .innerJoin(workspaces, eq(workspaces.id, apiKeys.workspaceId))
      .where(and(eq(apiKeys.workspaceId, workspaceId), eq(apiKeys.hash, hash), isNull(apiKeys.revokedAt))),
  ]);
  if (!row) return undefined;
  const { kind, slug, ...credential } = row;
  return { ...credential, workspace: { id: workspaceId, kind, name: slug ?? "private" } };
}
