import { and, desc, eq, gt, inArray, sql } from "drizzle-orm";
import type { User } from "../core/principal.ts";
import {
  hasVerifiedAccount,
  type Identity,
  lockSignedInUser,
  selectPrivateWorkspace,
  throwSignedOut,
  USER,
} from "./accounts.ts";
import { audit } from "./audit.ts";
import { identities, passwordLinks, passwords, sessions, users } from "./schema/index.ts";
import { asAccounts, type DatabaseSettings, fromNow, ignoreViolation } from "./transaction.ts";

// Identities at sign-in providers, and browsers' sessions.

export const SESSION_SECONDS = 14 * 86_400;
const MAX_SESSIONS_PER_USER = 50;

/** Removes every way to sign in, and signs every browser out. */
export async function clearSignIns(settings: DatabaseSettings, userId: string): Promise<void> {
  await asAccounts(settings, (db) => [
    db
      .update(users)
      .set({ epoch: sql`${users.epoch} + 1`, clearedAt: sql`now()` })
      .where(eq(users.id, userId)),
    ...[passwords, passwordLinks, identities].map((table) => db.delete(table).where(eq(table.userId, userId))),
  ]);
}

export async function findUserByIdentity(settings: DatabaseSettings, identity: Identity): Promise<User | undefined> {
  const matches = and(eq(identities.issuer, identity.issuer), eq(identities.subject, identity.subject));
  const [[user]] = await asAccounts(settings, (db) => [
    db.select(USER).from(identities).innerJoin(users, eq(users.id, identities.userId)).where(matches),
  ]);
  return user;
}

export async function listIssuers(settings: DatabaseSettings, userId: string): Promise<string[]> {
  const [rows] = await asAccounts(settings, (db) => [
    db.select({ issuer: identities.issuer }).from(identities).where(eq(identities.userId, userId)),
  ]);
  return rows.map(({ issuer }) => issuer);
}

/** False when the identity is linked already. `verifies` says that its provider vouches for the user's address. */
export async function linkIdentity(
  settings: DatabaseSettings,
  user: User,
  identity: Identity,
  verifies: boolean,
): Promise<boolean> {
  const workspaceId = selectPrivateWorkspace(user.id);
  const mayVerify = and(eq(users.id, user.id), sql`not ${hasVerifiedAccount(user.email)}`);
  const done = await asAccounts(settings, (db) => [
    db.insert(identities).values({ ...identity, userId: lockSignedInUser(user) }),
    audit(db, { workspaceId, actor: user.email, action: "provider_linked", subject: identity.issuer }),
    ...(verifies ? [db.update(users).set({ emailVerified: true }).where(mayVerify)] : []),
  ])
    .catch(ignoreViolation("unique"))
    .catch(throwSignedOut);
  return done !== undefined;
}

export async function insertSession(settings: DatabaseSettings, hash: string, user: User): Promise<void> {
  const { id: userId, epoch } = user;
  await asAccounts(settings, (db) => {
    const surplus = db
      .select({ hash: sessions.hash })
      .from(sessions)
      .where(eq(sessions.userId, userId))
      .orderBy(desc(sessions.expiresAt))
      .offset(MAX_SESSIONS_PER_USER);
    return [
      db.insert(sessions).values({ hash, userId, epoch, expiresAt: fromNow(SESSION_SECONDS) }),
      db.delete(sessions).where(inArray(sessions.hash, surplus)),
    ];
  });
}

export async function findUserBySession(settings: DatabaseSettings, hash: string): Promise<User | undefined> {
  const [[user]] = await asAccounts(settings, (db) => [
    db
      .select(USER)
      .from(sessions)
      .innerJoin(users, and(eq(users.id, sessions.userId), eq(users.epoch, sessions.epoch)))
      .where(and(eq(sessions.hash, hash), gt(sessions.expiresAt, sql`now()`))),
  ]);
  return user;
}

export async function deleteSession(settings: DatabaseSettings, hash: string): Promise<void> {
  await asAccounts(settings, (db) => [db.delete(sessions).where(eq(sessions.hash, hash))]);
}
