import { and, eq } from "drizzle-orm";
import {
  type Identity,
  lockSignedInUser,
  selectPrivateWorkspace,
  throwSignedOut,
  USER,
  type User,
} from "./accounts.ts";
import { audit } from "./audit.ts";
import { identities, users } from "./schema/index.ts";
import { asAccounts, type DatabaseSettings, unless } from "./transaction.ts";

export async function findUserByIdentity(
  settings: DatabaseSettings,
  { issuer, subject }: Identity,
): Promise<User | undefined> {
  const [[user]] = await asAccounts(settings, (db) => [
    db
      .select(USER)
      .from(identities)
      .innerJoin(users, eq(users.id, identities.userId))
      .where(and(eq(identities.issuer, issuer), eq(identities.subject, subject))),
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
  const done = await asAccounts(settings, (db) => [
    db.insert(identities).values({ ...identity, userId: lockSignedInUser(user) }),
    audit(db, { workspaceId, actor: user.email, action: "provider_linked", subject: identity.issuer }),
    ...(verifies ? [db.update(users).set({ emailVerified: true }).where(eq(users.id, user.id))] : []),
  ])
    .catch(unless("unique"))
    .catch(throwSignedOut);
  return done !== undefined;
}
