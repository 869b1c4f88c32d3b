import { and, eq, gt, sql } from "drizzle-orm";
import { OPERATOR } from "../core/accounts/audit.ts";
import type { Person } from "../core/principal.ts";
import { selectPrivateWorkspace, USER, type User } from "./accounts.ts";
import { audit } from "./audit.ts";
import { identities, passwordLinks, passwords, users } from "./schema/index.ts";
import { asAccounts, type DatabaseSettings, fromNow, unless } from "./transaction.ts";

export const PASSWORD_LINK_HOURS = 24;
const NEXT_EPOCH = { epoch: sql`${users.epoch} + 1` };

export async function findPassword(
  settings: DatabaseSettings,
  email: string,
): Promise<{ user: User; hash: string } | undefined> {
  const [[row]] = await asAccounts(settings, (db) => [
    db
      .select({ user: USER, hash: passwords.hash })
      .from(passwords)
      .innerJoin(users, eq(users.id, passwords.userId))
      .where(eq(users.email, email)),
  ]);
  return row;
}

/** Replaces any earlier link. */
export async function insertPasswordLink(settings: DatabaseSettings, user: Person, hash: string): Promise<void> {
  const link = { hash, expiresAt: fromNow(PASSWORD_LINK_HOURS * 3_600) };
  const workspaceId = selectPrivateWorkspace(user.id);
  await asAccounts(settings, (db) => [
    db
      .insert(passwordLinks)
      .values({ userId: user.id, ...link })
      .onConflictDoUpdate({ target: passwordLinks.userId, set: link }),
    audit(db, { workspaceId, actor: OPERATOR, action: "password_reset", subject: user.email }),
  ]);
}

export async function findUserByPasswordLink(settings: DatabaseSettings, hash: string): Promise<User | undefined> {
  const [[user]] = await asAccounts(settings, (db) => [
    db
      .select(USER)
      .from(passwordLinks)
      .innerJoin(users, eq(users.id, passwordLinks.userId))
      .where(and(eq(passwordLinks.hash, hash), gt(passwordLinks.expiresAt, sql`now()`))),
  ]);
  return user;
}

/** Uses the link up, and signs every browser out. Undefined when it was used meanwhile. */
export async function setPassword(
  settings: DatabaseSettings,
  user: Person,
  { linkHash, hash }: { linkHash: string; hash: string },
): Promise<User | undefined> {
  // Null, which aborts the batch, unless the link is still there.
  const userId = sql`(select user_id from ${passwordLinks} where hash = ${linkHash} for update)`;
  const workspaceId = selectPrivateWorkspace(user.id);
  const done = await asAccounts(settings, (db) => [
    db.update(users).set(NEXT_EPOCH).where(eq(users.id, user.id)).returning(USER),
    db.insert(passwords).values({ userId, hash }).onConflictDoUpdate({ target: passwords.userId, set: { hash } }),
    db.delete(passwordLinks).where(eq(passwordLinks.userId, user.id)),
    audit(db, { workspaceId, actor: user.email, action: "password_set", subject: user.email }),
  ]).catch(unless("notNull"));
  return done?.[0][0];
}

/** Removes every way to sign in, and signs every browser out. */
export async function clearSignIns(settings: DatabaseSettings, userId: string): Promise<void> {
  await asAccounts(settings, (db) => [
    db.update(users).set(NEXT_EPOCH).where(eq(users.id, userId)),
    ...[passwords, passwordLinks, identities].map((table) => db.delete(table).where(eq(table.userId, userId))),
  ]);
}
