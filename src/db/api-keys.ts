import { and, asc, eq, isNull, or, sql } from "drizzle-orm";
import { isGrantId } from "../core/ids.ts";
import { roleAllows, type Scope, type User } from "../core/principal.ts";
import { lockSignedInUser } from "./accounts.ts";
import { audit } from "./audit.ts";
import { apiKeys, grants, memberships, users, workspaces } from "./schema/index.ts";
import { asAccounts, type DatabaseSettings, eqIfGiven, ignoreViolation } from "./transaction.ts";

/** Enough to find a key or a grant at its gate and its hub. */
export interface CredentialRef {
  id: string;
  workspaceId: string;
  userId: string;
}

export interface StoredKey extends CredentialRef {
  hash: string;
  scopes: Scope[];
  name?: string | undefined;
  expiresAt?: Date | undefined;
  grantId?: string | undefined;
}

export interface ListedKey {
  id: string;
  name: string | null;
  email: string;
  team: string | null;
  scopes: Scope[];
  created_at: Date;
  expires_at: Date | null;
  revoked_at: Date | null;
}

const KEY_REF = { id: apiKeys.id, workspaceId: apiKeys.workspaceId, userId: apiKeys.userId };

/** Who is making a key: the operator, or a user through the grant of their `dejabug login` or in a browser. */
export interface KeyCreator {
  actor: string;
  grantId?: string;
  signedIn?: User;
}

/** False when the membership, or its creator's grant or session, has gone. */
export async function insertKey(
  settings: DatabaseSettings,
  key: StoredKey,
  { actor, grantId, signedIn }: KeyCreator,
): Promise<boolean> {
  const { id, workspaceId, name, scopes } = key;
  // The lock makes a revocation of the grant wait for this key, and so find it. After one, the null aborts the batch.
  const userId = grantId
    ? sql`(select user_id from ${grants} where id = ${grantId} and revoked_at is null for share)`
    : signedIn
      ? lockSignedInUser(signedIn)
      : key.userId;
  const detail = `${name ? `${name}: ` : ""}${scopes.join(" ")}`;
  const done = await asAccounts(settings, (db) => [
    db.insert(apiKeys).values({ ...key, userId }),
    audit(db, { workspaceId, actor, action: "key_created", subject: id, detail }),
  ]).catch(ignoreViolation("foreignKey", "notNull"));
  return done !== undefined;
}

export async function findKey(settings: DatabaseSettings, idOrHash: string): Promise<CredentialRef | undefined> {
  const matches = or(eq(apiKeys.id, idOrHash), eq(apiKeys.hash, idOrHash));
  const [[key]] = await asAccounts(settings, (db) => [db.select(KEY_REF).from(apiKeys).where(matches)]);
  return key;
}

/** Of a key or a grant. A repeat adds nothing to the audit trail. */
export async function markRevoked(
  settings: DatabaseSettings,
  { id, workspaceId }: CredentialRef,
  by: { actor: string; detail?: string },
): Promise<void> {
  const table = isGrantId(id) ? grants : apiKeys;
  const action = isGrantId(id) ? "client_revoked" : "key_revoked";
  const live = and(eq(table.id, id), isNull(table.revokedAt));
  await asAccounts(settings, (db) => [
    audit(db, { workspaceId, action, subject: id, ...by }, sql`exists (select from ${table} where ${live} for update)`),
    db.update(table).set({ revokedAt: sql`now()` }).where(live),
  ]);
}

/** Each with the scopes that its owner's role allows now, which are all that it can use. */
export async function listKeys(
  settings: DatabaseSettings,
  { userId, workspaceId }: { userId?: string | undefined; workspaceId?: string | undefined } = {},
): Promise<ListedKey[]> {
  const [rows] = await asAccounts(settings, (db) => [
    db
      .select({
        id: apiKeys.id,
        name: apiKeys.name,
        email: users.email,
        team: workspaces.slug,
        scopes: apiKeys.scopes,
        role: memberships.role,
        created_at: apiKeys.createdAt,
        expires_at: apiKeys.expiresAt,
        revoked_at: apiKeys.revokedAt,
      })
      .from(apiKeys)
      .innerJoin(users, eq(users.id, apiKeys.userId))
      .innerJoin(workspaces, eq(workspaces.id, apiKeys.workspaceId))
      .innerJoin(memberships, and(eq(memberships.workspaceId, workspaces.id), eq(memberships.userId, users.id)))
      .where(and(eqIfGiven(apiKeys.userId, userId), eqIfGiven(apiKeys.workspaceId, workspaceId)))
      .orderBy(asc(apiKeys.createdAt)),
  ]);
  return rows.map(({ role, ...key }) => ({ ...key, scopes: key.scopes.filter((scope) => roleAllows(role, scope)) }));
}

/** The working keys of a user, or of one `dejabug login`. */
export async function listLiveKeys(
  settings: DatabaseSettings,
  of: { userId: string } | { grantId: string },
): Promise<CredentialRef[]> {
  const owner = "userId" in of ? eq(apiKeys.userId, of.userId) : eq(apiKeys.grantId, of.grantId);
  const isLive = and(owner, isNull(apiKeys.revokedAt), sql`coalesce(${apiKeys.expiresAt} > now(), true)`);
  const [rows] = await asAccounts(settings, (db) => [db.select(KEY_REF).from(apiKeys).where(isLive)]);
  return rows;
}
