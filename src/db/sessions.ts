import { and, desc, eq, gt, inArray, sql } from "drizzle-orm";
import { USER, type User } from "./accounts.ts";
import { sessions, users } from "./schema/index.ts";
import { asAccounts, type DatabaseSettings, fromNow } from "./transaction.ts";

export const SESSION_SECONDS = 14 * 86_400;
const MAX_SESSIONS_PER_USER = 50;

export async function insertSession(
  settings: DatabaseSettings,
  hash: string,
  { id: userId, epoch }: User,
): Promise<void> {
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
