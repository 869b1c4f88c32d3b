import { and, arrayOverlaps, desc, eq, gt, inArray, ne, or, type SQL, sql } from "drizzle-orm";
import { OPERATOR } from "../core/accounts/audit.ts";
import type { Person, User } from "../core/principal.ts";
import { lockSignedInUser, selectPrivateWorkspace, throwSignedOut, USER } from "./accounts.ts";
import { audit } from "./audit.ts";
import { grants, passwordLinks, passwords, users } from "./schema/index.ts";
import { asAccounts, type Database, type DatabaseSettings, fromNow, ignoreViolation } from "./transaction.ts";

// Passwords, the links at which they are set, and where their users have signed in from.

const MAX_KNOWN_SOURCES = 40;

export interface PasswordLink {
  user: User;
  kind: typeof passwordLinks.$inferSelect.kind;
}

/** Who asks for a link: the operator, or the user, by their `dejabug login` or by a provider just now. */
export type LinkRequest =
  { kind: "operator" | "claim" } | { kind: "user"; proof: { grantId: string } | { signedIn: User } };

/** Of the accounts that have one address and a password. There can be any number, so none of these lists has them all. */
export interface PasswordHolders {
  /** Two at most, with the verified one first. */
  first: User[];
  /** Those that have signed in from one of the sources that were asked about. */
  known: { user: User; sources: string[] }[];
  /** Each cost and salt in use. */
  templates: string[];
}

const selectHolders = (db: Database, matches: SQL | undefined) =>
  db
    .select({ user: USER, sources: passwords.knownSources })
    .from(passwords)
    .innerJoin(users, eq(users.id, passwords.userId))
    .where(matches)
    .orderBy(desc(users.emailVerified), users.createdAt);

export async function readPasswordHolders(
  settings: DatabaseSettings,
  email: string,
  sources: string[],
): Promise<PasswordHolders> {
  const hasAddress = eq(users.email, email);
  const [first, known, templates] = await asAccounts(settings, (db) => [
    selectHolders(db, hasAddress).limit(2),
    selectHolders(db, and(hasAddress, arrayOverlaps(passwords.knownSources, sources))).limit(MAX_KNOWN_SOURCES),
    db
      .selectDistinct({ template: sql<string>`regexp_replace(${passwords.hash}, ':[^:]*$', '')` })
      .from(passwords)
      .innerJoin(users, eq(users.id, passwords.userId))
      .where(hasAddress),
  ]);
  return { first: first.map(({ user }) => user), known, templates: templates.map(({ template }) => template) };
}

/** The accounts with this address and one of these hashes, the verified one first. */
export async function findUsersByPassword(
  settings: DatabaseSettings,
  email: string,
  hashes: string[],
): Promise<User[]> {
  const matches = and(eq(users.email, email), inArray(passwords.hash, hashes));
  const [rows] = await asAccounts(settings, (db) => [selectHolders(db, matches).limit(MAX_KNOWN_SOURCES)]);
  return rows.map(({ user }) => user);
}

export async function findPasswordHash(settings: DatabaseSettings, userId: string): Promise<string | undefined> {
  const [[row]] = await asAccounts(settings, (db) => [
    db.select({ hash: passwords.hash }).from(passwords).where(eq(passwords.userId, userId)),
  ]);
  return row?.hash;
}

export async function addKnownSources(settings: DatabaseSettings, userId: string, sources: string[]): Promise<void> {
  const added = sql`${sql.param(sources)}::text[]`;
  const others = sql`array(select source from unnest(${passwords.knownSources}) source where source <> all(${added}))`;
  const knownSources = sql`(${added} || ${others})[1:${sql.raw(String(MAX_KNOWN_SOURCES))}]`;
  await asAccounts(settings, (db) => [db.update(passwords).set({ knownSources }).where(eq(passwords.userId, userId))]);
}

/**
 * Signs every browser out, and gives the user in their new epoch. Undefined when their epoch has moved on, as it has
 * once a link is used. Whoever holds an unverified account cannot end the operator's link by setting a password.
 */
export async function setPassword(
  settings: DatabaseSettings,
  user: User,
  hash: string,
  linkKind?: PasswordLink["kind"],
): Promise<User | undefined> {
  const { id: userId, email } = user;
  // Null, which aborts the batch, in any other epoch.
  const epoch = sql`case when ${users.epoch} = ${user.epoch} then ${users.epoch} + 1 end`;
  const verifies = linkKind === "claim";
  const isByOperator = verifies || linkKind === "operator";
  const isEnded = isByOperator || user.emailVerified ? undefined : ne(passwordLinks.kind, "claim");
  const done = await asAccounts(settings, (db) => [
    db
      .update(users)
      .set({ epoch, ...(verifies && { emailVerified: true }) })
      .where(eq(users.id, userId))
      .returning(USER),
    db.insert(passwords).values({ userId, hash }).onConflictDoUpdate({ target: passwords.userId, set: { hash } }),
    db.delete(passwordLinks).where(and(eq(passwordLinks.userId, userId), isEnded)),
    audit(db, { workspaceId: selectPrivateWorkspace(userId), actor: email, action: "password_set", subject: email }),
  ]).catch(ignoreViolation("notNull", "unique"));
  return done?.[0][0];
}

/** Replaces the earlier link of the same person: the operator, or the user. */
export async function insertPasswordLink(
  settings: DatabaseSettings,
  { id, email }: Person,
  request: LinkRequest,
  { hash, hours }: { hash: string; hours: number },
): Promise<void> {
  const { kind } = request;
  const link = { hash, expiresAt: fromNow(hours * 3_600) };
  const [userId, actor] = kind === "user" ? [lockProvenUser(request.proof), email] : [id, OPERATOR];
  const isReplaced = (kind === "user" ? eq : ne)(passwordLinks.kind, "user");
  await asAccounts(settings, (db) => [
    db
      .insert(passwordLinks)
      .values({ userId, kind, ...link })
      .onConflictDoUpdate({ target: [passwordLinks.userId, passwordLinks.kind], set: link }),
    db.delete(passwordLinks).where(and(eq(passwordLinks.userId, id), isReplaced, ne(passwordLinks.hash, hash))),
    audit(db, { workspaceId: selectPrivateWorkspace(id), actor, action: "password_reset", subject: email }),
  ]).catch(throwSignedOut);
}

/** The user's id, or a null that aborts the batch. Grants are revoked one by one, after `clearedAt` is set. */
function lockProvenUser(proof: { grantId: string } | { signedIn: User }): SQL {
  if ("signedIn" in proof) return lockSignedInUser(proof.signedIn);
  const isLive = sql`g.revoked_at is null and g.created_at > coalesce(u.cleared_at, '-infinity')`;
  return sql`(select u.id from ${users} u join ${grants} g on g.user_id = u.id where g.id = ${proof.grantId} and ${isLive} for share)`;
}

/** A claim ends once another account with the address is verified. */
export async function findPasswordLink(settings: DatabaseSettings, hash: string): Promise<PasswordLink | undefined> {
  const isUnclaimed = sql`not exists (select from ${users} other
    where other.email = ${users.email} and other.email_verified and other.id <> ${users.id})`;
  const isOpen = and(gt(passwordLinks.expiresAt, sql`now()`), or(ne(passwordLinks.kind, "claim"), isUnclaimed));
  const [[link]] = await asAccounts(settings, (db) => [
    db
      .select({ user: USER, kind: passwordLinks.kind })
      .from(passwordLinks)
      .innerJoin(users, eq(users.id, passwordLinks.userId))
      .where(and(eq(passwordLinks.hash, hash), isOpen)),
  ]);
  return link;
}

export async function deletePasswordLink(settings: DatabaseSettings, { user, kind }: PasswordLink): Promise<void> {
  await asAccounts(settings, (db) => [
    db.delete(passwordLinks).where(and(eq(passwordLinks.userId, user.id), eq(passwordLinks.kind, kind))),
  ]);
}
