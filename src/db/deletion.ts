import { and, eq, inArray, isNull, not, or, type SQL, sql } from "drizzle-orm";
import { deletedName } from "../core/accounts/audit.ts";
import type { Person } from "../core/principal.ts";
import type { ProjectRef } from "../core/projects/project.ts";
import { auditOnce } from "./audit.ts";
import {
  auditEvents,
  deviceCodes,
  grants,
  invitations,
  memberships,
  tombstones,
  users,
  workspaces,
} from "./schema/index.ts";
import { nextRevision, type Roster } from "./teams.ts";
import {
  asAccounts,
  asTenant,
  type Database,
  type DatabaseSettings,
  ignoreViolation,
  type Statement,
} from "./transaction.ts";

/** Small enough for sessions and events of the largest size to stay far inside a transaction's 10 s. */
const BATCH_ROWS = 500;

/** From here on Postgres takes no row of the project. The audit trail keeps its name, and a repeat adds nothing there. */
export async function markProjectDeleted(
  settings: DatabaseSettings,
  workspaceId: string,
  { id, name }: ProjectRef,
  actor: string,
): Promise<void> {
  await asAccounts(settings, (db) => [
    db.insert(tombstones).values({ workspaceId, id }).onConflictDoNothing(),
    auditOnce(db, { workspaceId, actor, action: "project_deleted", subject: id, detail: name }),
  ]);
}

/** Deletes one batch of a marked project's rows. True once none is left. */
export async function purgeProject(settings: DatabaseSettings, workspaceId: string, id: string): Promise<boolean> {
  const [{ rows }] = await asTenant(settings, workspaceId, (db) => [
    db.execute(sql`select 1 where purge_project(${id}, ${BATCH_ROWS})`),
  ]);
  return rows.length > 0;
}

/**
 * Marks a team as being deleted by this user, ends its memberships with their keys and clients, and frees its name.
 * False when its members or invitations have changed since `roster` was read.
 */
export async function markTeamDeleted(settings: DatabaseSettings, roster: Roster, userId: string): Promise<boolean> {
  const { id, slug } = roster;
  const changes = { revision: nextRevision(roster), deletedWith: userId, slug: `deleted ${id}`, formerSlug: slug };
  const done = await asAccounts(settings, (db) => [
    db.update(workspaces).set(changes).where(eq(workspaces.id, id)),
    deleteCodesOfGrants(db, eq(grants.workspaceId, id)),
    db.delete(invitations).where(eq(invitations.workspaceId, id)),
    db.delete(memberships).where(eq(memberships.workspaceId, id)),
  ]).catch(ignoreViolation("notNull"));
  return done !== undefined;
}

/** The teams that this user has begun to delete, each by the name that it had. */
export async function listMarkedTeams(
  settings: DatabaseSettings,
  userId: string,
): Promise<{ id: string; name: string }[]> {
  const [rows] = await asAccounts(settings, (db) => [
    db
      .select({ id: workspaces.id, name: workspaces.formerSlug })
      .from(workspaces)
      .where(eq(workspaces.deletedWith, userId)),
  ]);
  return rows.flatMap(({ id, name }) => (name ? { id, name } : []));
}

/** The last step for a marked team. */
export async function deleteTeam(settings: DatabaseSettings, workspaceId: string): Promise<void> {
  await asAccounts(settings, (db) => [db.execute(sql`select delete_team(${workspaceId})`)]);
}

export async function deleteDeviceCodes(settings: DatabaseSettings, userId: string): Promise<void> {
  await asAccounts(settings, (db) => [deleteCodesOfGrants(db, eq(grants.userId, userId))]);
}

/** A device code names a machine, and only its grant says whose, so it must go first. */
function deleteCodesOfGrants(db: Database, which: SQL): Statement {
  return db
    .delete(deviceCodes)
    .where(inArray(deviceCodes.grantId, db.select({ id: grants.id }).from(grants).where(which)));
}

/** Marks the private workspace as being deleted, and gives every workspace that is deleted with the user. */
export async function markAccountDeleted(settings: DatabaseSettings, userId: string): Promise<string[]> {
  const [, rows] = await asAccounts(settings, (db) => [
    db.update(workspaces).set({ deletedWith: userId }).where(eq(workspaces.ownerId, userId)),
    db.select({ id: workspaces.id }).from(workspaces).where(eq(workspaces.deletedWith, userId)),
  ]);
  return rows.map(({ id }) => id);
}

/** The teams that the user has left, and that are not being deleted. */
export async function listFormerTeams(settings: DatabaseSettings, userId: string): Promise<string[]> {
  const [rows] = await asAccounts(settings, (db) => [
    db
      .select({ id: workspaces.id })
      .from(users)
      .innerJoin(workspaces, sql`${workspaces.id} = any(${users.formerTeams})`)
      .where(and(eq(users.id, userId), isNull(workspaces.deletedWith))),
  ]);
  return rows.map(({ id }) => id);
}

/**
 * The teams that are not being deleted and have the user's address: the audit trail names all who joined or were invited.
 * An unverified account has only those that it joined. Where another account has the address, a team is left out if
 * that account is in it now, or was in it and the user never was.
 */
export async function listTeamsNamingUser(settings: DatabaseSettings, { id, email }: Person): Promise<string[]> {
  const team = auditEvents.workspaceId;
  const isAboutUser = sql`exists (select from ${users} u where u.id = ${id} and (u.email_verified
    or ${team} = any(u.former_teams) or (${auditEvents.actor} = u.email and ${auditEvents.createdAt} >= u.created_at)))`;
  const hasNamesake = sql`exists (select from ${users} other join ${users} u using (email)
    where u.id = ${id} and other.id <> u.id
    and (exists (select from ${memberships} m where (m.workspace_id, m.user_id) = (${team}, other.id))
      or (${team} = any(other.former_teams) and ${team} <> all(u.former_teams))))`;
  const [rows] = await asAccounts(settings, (db) => {
    const named = db
      .select({ id: auditEvents.workspaceId })
      .from(auditEvents)
      .where(and(or(eq(auditEvents.actor, email), eq(auditEvents.subject, email)), isAboutUser, not(hasNamesake)))
      .union(db.select({ id: tombstones.workspaceId }).from(tombstones).where(eq(tombstones.id, id)));
    const isWanted = and(inArray(workspaces.id, named), eq(workspaces.kind, "team"), isNull(workspaces.deletedWith));
    return [db.select({ id: workspaces.id }).from(workspaces).where(isWanted)];
  });
  return rows.map((row) => row.id);
}

/** From here on, no row that reaches this team names the user. */
export async function markUserDeleted(
  settings: DatabaseSettings,
  workspaceId: string,
  { id, email }: Person,
  actor: string,
): Promise<void> {
  const label = deletedName(id);
  const addressHash = sql`address_hash(${workspaceId}, ${email})`;
  await asAccounts(settings, (db) => [
    db.insert(tombstones).values({ workspaceId, id, addressHash, label }).onConflictDoNothing(),
    auditOnce(db, { workspaceId, actor, action: "account_deleted", subject: label }),
  ]);
}

/** Takes a marked user's address out of one batch of a team's rows. True once it is in none. */
export async function anonymiseUser(settings: DatabaseSettings, workspaceId: string, user: Person): Promise<boolean> {
  const [{ rows }] = await asTenant(settings, workspaceId, (db) => [
    db.execute(sql`select 1 where unname_user(${user.id}, ${user.email}, ${BATCH_ROWS})`),
  ]);
  return rows.length > 0;
}

/** For each of these addresses whose account is deleted, its stand-in in this workspace, like "deleted user 3f9a1c". */
export async function readDeletedNames(
  settings: DatabaseSettings,
  workspaceId: string,
  addresses: string[],
): Promise<Map<string, string>> {
  const [rows] = await asTenant(settings, workspaceId, (db) => [
    db
      .select({ address: sql<string>`address`, name: sql<string>`name` })
      .from(sql`unnest(${sql.param(addresses)}::text[]) address, name_for(${workspaceId}, address) name`)
      .where(sql`name <> address`),
  ]);
  return new Map(rows.map(({ address, name }) => [address, name]));
}

/** The last step. False when the user has joined a team since the first. */
export async function deleteUser(settings: DatabaseSettings, userId: string): Promise<boolean> {
  const [{ rows }] = await asAccounts(settings, (db) => [db.execute(sql`select 1 where delete_user(${userId})`)]);
  return rows.length > 0;
}
