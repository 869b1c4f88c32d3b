import { asc, desc, eq, isNull, or, type SQL, sql } from "drizzle-orm";
import { OPERATOR } from "../core/accounts/audit.ts";
import { Failure } from "../core/failure.ts";
import { newId } from "../core/ids.ts";
import { type Person, PRIVATE, type User, type UserWorkspace } from "../core/principal.ts";
import { audit } from "./audit.ts";
import { identities, memberships, passwords, users, workspaces } from "./schema/index.ts";
import { asAccounts, type DatabaseSettings, ignoreViolation } from "./transaction.ts";

/** A user at a sign-in provider. */
export interface Identity {
  issuer: string;
  subject: string;
}

interface Membership {
  id: string;
  email_verified: boolean;
  email: string;
  /** Null for the user's private workspace. */
  team: string | null;
  role: string;
}

const MAX_LISTED_ACCOUNTS = 20;

export const USER = { id: users.id, email: users.email, emailVerified: users.emailVerified, epoch: users.epoch };
export const WORKSPACE = {
  id: workspaces.id,
  name: sql<string>`coalesce(${workspaces.slug}, ${PRIVATE})`,
  kind: workspaces.kind,
};

export function selectPrivateWorkspace(userId: string): SQL {
  return sql`(select id from ${workspaces} where owner_id = ${userId})`;
}

/** The user's id, or once they have been signed out everywhere, a null that aborts the batch. */
export function lockSignedInUser({ id, epoch }: User): SQL {
  return sql`(select id from ${users} where id = ${id} and epoch = ${epoch} for share)`;
}

/** For `catch`, after `lockSignedInUser`. */
export function throwSignedOut(error: unknown): never {
  ignoreViolation("notNull")(error);
  throw new Failure("forbidden", "You have just been signed out. Sign in again.");
}

export function hasVerifiedAccount(email: string): SQL {
  return sql`exists (select from ${users} verified where verified.email = ${email} and verified.email_verified)`;
}

/** False when another account with the address is verified. */
export async function markVerified(settings: DatabaseSettings, userId: string): Promise<boolean> {
  const done = await asAccounts(settings, (db) => [
    db.update(users).set({ emailVerified: true }).where(eq(users.id, userId)),
  ]).catch(ignoreViolation("unique"));
  return done !== undefined;
}

/** The account with this id, or the first few with this address: the verified one, and then the oldest. */
export async function findUsers(settings: DatabaseSettings, idOrEmail: string): Promise<User[]> {
  const [rows] = await asAccounts(settings, (db) => [
    db
      .select(USER)
      .from(users)
      .where(or(eq(users.id, idOrEmail), eq(users.email, idOrEmail)))
      .orderBy(desc(users.emailVerified), asc(users.createdAt))
      .limit(MAX_LISTED_ACCOUNTS),
  ]);
  return rows;
}

export async function findUser(settings: DatabaseSettings, id: string): Promise<User | undefined> {
  return (await findUsers(settings, id))[0];
}

export async function findVerifiedUser(settings: DatabaseSettings, email: string): Promise<User | undefined> {
  return (await findUsers(settings, email)).find((user) => user.emailVerified);
}

/**
 * A user, their private workspace and their way to sign in, all or nothing. Undefined when the address has a verified
 * account. An unverified one does not hold its address, since anybody could have made it.
 */
export async function createUser(
  settings: DatabaseSettings,
  { email, emailVerified }: Pick<User, "email" | "emailVerified">,
  { passwordHash, identity }: { passwordHash?: string; identity?: Identity } = {},
): Promise<User | undefined> {
  const user = { id: newId("usr"), email, emailVerified, epoch: 0 };
  const [userId, workspaceId] = [user.id, newId("ws")];
  return asAccounts(settings, (db) => [
    db.insert(users).values({ ...user, email: sql`case when not ${hasVerifiedAccount(email)} then ${email} end` }),
    db.insert(workspaces).values({ id: workspaceId, kind: "private", ownerId: userId }),
    db.insert(memberships).values({ workspaceId, userId, role: "owner" }),
    ...(passwordHash ? [db.insert(passwords).values({ userId, hash: passwordHash })] : []),
    ...(identity ? [db.insert(identities).values({ ...identity, userId })] : []),
  ]).then(() => user, ignoreViolation("unique", "notNull"));
}

/** For the operator: makes whatever is missing of a verified user, a team, and their membership. Safe to repeat. */
export async function ensureMember(
  settings: DatabaseSettings,
  email: string,
  team?: string,
): Promise<{ user: User; workspaceId: string }> {
  const user =
    (await createUser(settings, { email, emailVerified: true })) ?? (await findVerifiedUser(settings, email));
  if (!user) throw new Error("The address is taken, but no user has it.");
  return addMember(settings, user, team);
}

/** `ensureMember`, for a user who exists. */
export async function addMember(
  settings: DatabaseSettings,
  user: User,
  team?: string,
): Promise<{ user: User; workspaceId: string }> {
  if (team !== undefined) await joinTeam(settings, user, team);
  const workspace = (await listUserWorkspaces(settings, user.id)).find(({ name }) => name === (team ?? PRIVATE));
  if (!workspace) throw new Error("A member who was just added is in no workspace.");
  return { user, workspaceId: workspace.id };
}

async function joinTeam(settings: DatabaseSettings, user: Person, slug: string): Promise<void> {
  const workspaceId = sql`(select id from ${workspaces} where slug = ${slug})`;
  const members = sql`select from ${memberships} where workspace_id = ${workspaceId}`;
  const role = sql`case when exists (${members}) then 'member' else 'owner' end`;
  const isNew = sql`not exists (${members} and user_id = ${user.id})`;

  // The upsert locks the workspace's row, so of two first members only one becomes its owner.
  await asAccounts(settings, (db) => [
    db
      .insert(workspaces)
      .values({ id: newId("ws"), kind: "team", slug })
      .onConflictDoUpdate({ target: workspaces.slug, set: { revision: sql`${workspaces.revision} + 1` } }),
    audit(db, { workspaceId, actor: OPERATOR, action: "member_added", subject: user.email }, isNew),
    db.insert(memberships).values({ workspaceId, userId: user.id, role }).onConflictDoNothing(),
  ]);
}

/** The private workspace first, then teams by name. */
export async function listUserWorkspaces(settings: DatabaseSettings, userId: string): Promise<UserWorkspace[]> {
  const [rows] = await asAccounts(settings, (db) => [
    db
      .select({ ...WORKSPACE, role: memberships.role })
      .from(memberships)
      .innerJoin(workspaces, eq(workspaces.id, memberships.workspaceId))
      .where(eq(memberships.userId, userId))
      .orderBy(sql`${workspaces.slug} nulls first`),
  ]);
  return rows;
}

export async function hasUsers(settings: DatabaseSettings): Promise<boolean> {
  const [rows] = await asAccounts(settings, (db) => [db.select({ id: users.id }).from(users).limit(1)]);
  return rows.length > 0;
}

export async function listMemberships(settings: DatabaseSettings): Promise<Membership[]> {
  const [rows] = await asAccounts(settings, (db) => [
    db
      .select({
        id: users.id,
        email: users.email,
        email_verified: users.emailVerified,
        team: workspaces.slug,
        role: memberships.role,
      })
      .from(memberships)
      .innerJoin(users, eq(users.id, memberships.userId))
      .innerJoin(workspaces, eq(workspaces.id, memberships.workspaceId))
      .orderBy(asc(users.email), asc(users.createdAt), asc(workspaces.slug)),
  ]);
  return rows;
}

export async function listWorkspaceIds(settings: DatabaseSettings): Promise<string[]> {
  const [rows] = await asAccounts(settings, (db) => [db.select({ id: workspaces.id }).from(workspaces)]);
  return rows.map(({ id }) => id);
}

/** Each by the operator's name for it: a team's slug, or its user's address, or id if that is shared. None that is being deleted. */
export async function listWorkspaceNames(settings: DatabaseSettings): Promise<string[]> {
  const isShared = sql`exists (select from ${users} other where other.email = ${users.email} and other.id <> ${users.id})`;
  const name = sql<string>`coalesce(${workspaces.slug}, case when ${isShared} then ${users.id} else ${users.email} end)`;
  const [rows] = await asAccounts(settings, (db) => [
    db
      .select({ name })
      .from(workspaces)
      .leftJoin(users, eq(users.id, workspaces.ownerId))
      .where(isNull(workspaces.deletedWith))
      .orderBy(name),
  ]);
  return rows.map((row) => row.name);
}

export async function listMemberIds(settings: DatabaseSettings, workspaceId: string): Promise<string[]> {
  const [rows] = await asAccounts(settings, (db) => [
    db.select({ id: memberships.userId }).from(memberships).where(eq(memberships.workspaceId, workspaceId)),
  ]);
  return rows.map(({ id }) => id);
}
