import { and, asc, desc, eq, gt, inArray, isNull, lt, not, sql } from "drizzle-orm";
import { type Client, ClientMetadata, clientLabel } from "../core/oauth/client.ts";
import { type Role, roleAllows, type Scope, type User } from "../core/principal.ts";
import { lockSignedInUser, throwSignedOut, WORKSPACE } from "./accounts.ts";
import type { CredentialRef } from "./api-keys.ts";
import { auditEvents, deviceCodes, grants, memberships, oauthClients, users, workspaces } from "./schema/index.ts";
import {
  asAccounts,
  type Database,
  type DatabaseSettings,
  eqIfGiven,
  fromNow,
  ignoreViolation,
  type Statement,
} from "./transaction.ts";

/** How long a client has to collect its first tokens. */
const COLLECT_SECONDS = 5 * 60;
/** Clients that share a refresh token race to use it. Within this, all get the same successor. */
const GRACE_SECONDS = 60;
const IDLE_SECONDS = 90 * 86_400;

export type Grant = typeof grants.$inferSelect;

export interface NewGrant {
  id: string;
  user: User;
  workspaceId: string;
  client: Client;
  scopes: Scope[];
  resource: string;
  code?: { codeHash: string; codeChallenge: string; redirectUri: string };
}

export interface ListedGrant extends CredentialRef {
  client: string;
  email: string;
  role: Role;
  /** False until the client has collected its first tokens, which it may never do. */
  isConnected: boolean;
  workspace: string;
  scopes: Scope[];
  createdAt: Date;
  refreshedAt: Date;
}

const isLive = isNull(grants.revokedAt);

function buildGrantStatements(db: Database, { user, client, code, ...grant }: NewGrant): Statement[] {
  const clientName = clientLabel(client);
  const uncollected = and(eq(grants.generation, 0), lt(grants.createdAt, fromNow(-COLLECT_SECONDS)));
  return [
    db.delete(grants).where(and(eq(grants.userId, user.id), uncollected)),
    db.insert(grants).values({ ...grant, ...code, userId: lockSignedInUser(user), clientId: client.id, clientName }),
    db.update(oauthClients).set({ approved: true }).where(eq(oauthClients.id, client.id)),
  ];
}

export async function insertGrant(settings: DatabaseSettings, grant: NewGrant): Promise<void> {
  await asAccounts(settings, (db) => buildGrantStatements(db, grant)).catch(throwSignedOut);
}

export async function findGrant(
  settings: DatabaseSettings,
  by: { id: string } | { codeHash: string },
): Promise<Grant | undefined> {
  const matches = "id" in by ? eq(grants.id, by.id) : eq(grants.codeHash, by.codeHash);
  const [[grant]] = await asAccounts(settings, (db) => [db.select().from(grants).where(matches)]);
  return grant;
}

/**
 * Spends a code (generation 0) or a refresh token. One statement decides, so of many simultaneous uses one is `first`.
 * `raced` is the token just before the current one, within its grace period. `reused` is any other that was spent
 * before. `dead` is one that has expired, or whose grant is revoked.
 */
export async function spendToken(
  settings: DatabaseSettings,
  id: string,
  generation: number,
): Promise<"first" | "raced" | "reused" | "dead"> {
  const live = and(eq(grants.id, id), isLive);
  const isFresh = gt(grants.rotatedAt, fromNow(generation === 0 ? -COLLECT_SECONDS : -IDLE_SECONDS));
  const inGrace = sql<boolean>`${grants.rotatedAt} > ${fromNow(-GRACE_SECONDS)}`;
  const isSpendable = and(live, eq(grants.generation, generation), isFresh);
  const [, [won], [now]] = await asAccounts(settings, (db) => [
    // A client is connected once it collects its first tokens. The lock lets only one of several uses record that.
    db.execute(sql`
      insert into ${auditEvents} (workspace_id, actor, action, subject, detail)
      select workspace_id, email, 'client_connected', ${grants.id}, client_name || ': ' || array_to_string(scopes, ' ')
      from ${grants} join ${users} on ${users.id} = user_id
      where ${isSpendable} and generation = 0 for update of ${grants}`),
    db
      .update(grants)
      .set({ generation: generation + 1, rotatedAt: sql`now()` })
      .where(isSpendable)
      .returning({ id: grants.id }),
    db.select({ generation: grants.generation, inGrace }).from(grants).where(live),
  ]);
  if (won) return "first";
  if (!now || now.generation <= generation) return "dead";
  return generation > 0 && now.generation === generation + 1 && now.inGrace ? "raced" : "reused";
}

/** Those that are not revoked, oldest first, each with only the scopes that its user's role allows. */
export async function listLiveGrants(
  settings: DatabaseSettings,
  { userId, workspaceId }: { userId?: string | undefined; workspaceId?: string | undefined },
): Promise<ListedGrant[]> {
  const [rows] = await asAccounts(settings, (db) => [
    db
      .select({
        id: grants.id,
        workspaceId: grants.workspaceId,
        userId: grants.userId,
        client: grants.clientName,
        email: users.email,
        role: memberships.role,
        isConnected: sql<boolean>`${grants.generation} > 0`,
        workspace: WORKSPACE.name,
        scopes: grants.scopes,
        createdAt: grants.createdAt,
        refreshedAt: grants.rotatedAt,
      })
      .from(grants)
      .innerJoin(workspaces, eq(workspaces.id, grants.workspaceId))
      .innerJoin(users, eq(users.id, grants.userId))
      .innerJoin(memberships, and(eq(memberships.workspaceId, grants.workspaceId), eq(memberships.userId, users.id)))
      .where(and(eqIfGiven(grants.userId, userId), eqIfGiven(grants.workspaceId, workspaceId), isLive))
      .orderBy(asc(grants.createdAt)),
  ]);
  return rows.map((row) => ({ ...row, scopes: row.scopes.filter((scope) => roleAllows(row.role, scope)) }));
}

export const DEVICE_CODE_SECONDS = 10 * 60;
/** Anyone can ask for one, so past this the oldest make room. */
export const MAX_DEVICE_CODES = 5_000;

type DeviceCode = typeof deviceCodes.$inferSelect;

const isCurrent = gt(deviceCodes.expiresAt, sql`now()`);

/** False when the user code is taken. */
export async function insertDeviceCode(
  settings: DatabaseSettings,
  code: Omit<typeof deviceCodes.$inferInsert, "expiresAt">,
): Promise<boolean> {
  const done = await asAccounts(settings, (db) => {
    const surplus = db
      .select({ hash: deviceCodes.hash })
      .from(deviceCodes)
      .orderBy(desc(deviceCodes.expiresAt))
      .offset(MAX_DEVICE_CODES);
    return [
      db.insert(deviceCodes).values({ ...code, expiresAt: fromNow(DEVICE_CODE_SECONDS) }),
      db.delete(deviceCodes).where(inArray(deviceCodes.hash, surplus)),
    ];
  }).catch(ignoreViolation("unique"));
  return done !== undefined;
}

export async function findUnansweredCode(
  settings: DatabaseSettings,
  userCode: string,
): Promise<DeviceCode | undefined> {
  const matches = and(eq(deviceCodes.userCode, userCode), isNull(deviceCodes.answer), isCurrent);
  const [[code]] = await asAccounts(settings, (db) => [db.select().from(deviceCodes).where(matches)]);
  return code;
}

/** Approves with a grant, or denies without. The first answer stands, and a later grant is never collected. */
export async function answerDeviceCode(settings: DatabaseSettings, hash: string, grant?: NewGrant): Promise<boolean> {
  const [[answered]] = await asAccounts(settings, (db) => [
    db
      .update(deviceCodes)
      .set({ answer: grant ? "approved" : "denied", grantId: grant?.id })
      .where(and(eq(deviceCodes.hash, hash), isNull(deviceCodes.answer)))
      .returning({ hash: deviceCodes.hash }),
    ...(grant ? buildGrantStatements(db, grant) : []),
  ]).catch(throwSignedOut);
  return answered !== undefined;
}

/** The code as it was before this poll. */
export async function pollDeviceCode(settings: DatabaseSettings, hash: string): Promise<DeviceCode | undefined> {
  const matches = eq(deviceCodes.hash, hash);
  const [[code]] = await asAccounts(settings, (db) => [
    db.select().from(deviceCodes).where(matches).for("update"),
    db.update(deviceCodes).set({ polledAt: new Date() }).where(matches),
  ]);
  return code;
}

/** Anyone can register, so past this the oldest clients that no user has approved make room. */
export const MAX_UNAPPROVED_CLIENTS = 5_000;

export async function saveClient(settings: DatabaseSettings, { id, ...metadata }: Client): Promise<void> {
  const unapproved = not(oauthClients.approved);
  await asAccounts(settings, (db) => {
    const surplus = db
      .select({ id: oauthClients.id })
      .from(oauthClients)
      .where(unapproved)
      .orderBy(desc(oauthClients.savedAt))
      .offset(MAX_UNAPPROVED_CLIENTS);
    return [
      db
        .insert(oauthClients)
        .values({ id, metadata })
        .onConflictDoUpdate({ target: oauthClients.id, set: { metadata, savedAt: sql`now()` } }),
      db.delete(oauthClients).where(and(unapproved, inArray(oauthClients.id, surplus))),
    ];
  });
}

export async function findClient(
  settings: DatabaseSettings,
  id: string,
): Promise<{ client: Client; savedAt: Date } | undefined> {
  const [[row]] = await asAccounts(settings, (db) => [db.select().from(oauthClients).where(eq(oauthClients.id, id))]);
  return row && { client: { id, ...ClientMetadata.parse(row.metadata) }, savedAt: row.savedAt };
}
