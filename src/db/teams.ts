import { and, asc, eq, gt, inArray, type SQL, sql } from "drizzle-orm";
import type { AuditEntry } from "../core/accounts/audit.ts";
import { manages, type TeamMember } from "../core/accounts/roster.ts";
import { newId } from "../core/ids.ts";
import { type Person, ROLES, type Role } from "../core/principal.ts";
import { audit } from "./audit.ts";
import { invitations, memberships, users, workspaces } from "./schema/index.ts";
import {
  asAccounts,
  type Database,
  type DatabaseSettings,
  fromNow,
  ignoreViolation,
  type Statement,
} from "./transaction.ts";

export const INVITATION_DAYS = 7;
/** Giving up on a transaction does not stop it, so a change to a team carries a deadline of its own. */
export const CHANGE_SECONDS = 15;

export interface Invitation {
  hash: string;
  email: string;
  role: Role;
  expiresAt: Date;
}

export interface Roster {
  id: string;
  slug: string;
  revision: number;
  /** By the database's clock. A change that was decided on this roster is not written after it. */
  staleAt: string;
  members: TeamMember[];
  invitations: Invitation[];
}

export type RosterChange =
  | { type: "invite"; email: string; role: Role; hash: string }
  | { type: "cancel"; email: string }
  | { type: "accept"; role: Role }
  | { type: "set_role"; member: TeamMember; role: Role }
  | { type: "remove"; member: TeamMember };

const isPending = gt(invitations.expiresAt, sql`now()`);

/** False when the name is taken. */
export async function insertTeam(settings: DatabaseSettings, slug: string, owner: Person): Promise<boolean> {
  const workspaceId = newId("ws");
  const done = await asAccounts(settings, (db) => [
    db.insert(workspaces).values({ id: workspaceId, kind: "team", slug, createdBy: owner.id }),
    db.insert(memberships).values({ workspaceId, userId: owner.id, role: "owner" }),
    audit(db, { workspaceId, actor: owner.email, action: "team_created", subject: slug }),
  ]).catch(ignoreViolation("unique"));
  return done !== undefined;
}

export async function readRoster(settings: DatabaseSettings, slug: string): Promise<Roster | undefined> {
  const id = sql`(select id from ${workspaces} where slug = ${slug})`;
  const { hash, email, role, expiresAt } = invitations;
  const staleAt = sql<string>`${fromNow(CHANGE_SECONDS)}::text`;
  // The revision is read first, so whatever changes during the rest makes it stale.
  const [[team], members, invited] = await asAccounts(settings, (db) => [
    db
      .select({ id: workspaces.id, revision: workspaces.revision, staleAt })
      .from(workspaces)
      .where(eq(workspaces.slug, slug)),
    db
      .select({ id: users.id, email: users.email, role: memberships.role })
      .from(memberships)
      .innerJoin(users, eq(users.id, memberships.userId))
      .where(eq(memberships.workspaceId, id))
      .orderBy(asc(users.email)),
    db
      .select({ hash, email, role, expiresAt })
      .from(invitations)
      .where(and(eq(invitations.workspaceId, id), isPending))
      .orderBy(asc(email)),
  ]);
  return team && { ...team, slug, members, invitations: invited };
}

export interface OpenInvitation {
  team: string;
  email: string;
  role: Role;
  invitedBy: string;
}

export async function findInvitation(
  settings: DatabaseSettings,
  by: { hash: string } | { email: string },
): Promise<OpenInvitation | undefined> {
  const team = sql<string>`${workspaces.slug}`;
  const [[row]] = await asAccounts(settings, (db) => [
    db
      .select({ team, email: invitations.email, role: invitations.role, invitedBy: users.email })
      .from(invitations)
      .innerJoin(workspaces, eq(workspaces.id, invitations.workspaceId))
      .innerJoin(users, eq(users.id, invitations.invitedBy))
      .where(and("hash" in by ? eq(invitations.hash, by.hash) : eq(invitations.email, by.email), isPending))
      .limit(1),
  ]);
  return row;
}

export async function deleteInvitationsBy(settings: DatabaseSettings, userId: string): Promise<void> {
  await asAccounts(settings, (db) => [db.delete(invitations).where(eq(invitations.invitedBy, userId))]);
}

/** A batch cannot branch, so a stale revision becomes null, and the column's constraint aborts the whole batch. */
export function nextRevision(roster: Roster): SQL {
  return sql`case when ${workspaces.revision} = ${roster.revision} then ${workspaces.revision} + 1 end`;
}

/** Applies a change that was decided on `roster`. False, with nothing changed, when the team has changed since. */
export async function changeRoster(
  settings: DatabaseSettings,
  roster: Roster,
  actor: Person,
  change: RosterChange,
): Promise<boolean> {
  const ifInTime = sql`case when clock_timestamp() < ${roster.staleAt}::timestamptz then ${workspaces.revision} end`;
  const setRevision = (db: Database, revision: SQL): Statement =>
    db.update(workspaces).set({ revision }).where(eq(workspaces.id, roster.id));
  const done = await asAccounts(settings, (db) => [
    setRevision(db, nextRevision(roster)),
    ...buildChangeStatements(db, roster.id, actor, change),
    setRevision(db, ifInTime),
  ]).catch(ignoreViolation("notNull"));
  return done !== undefined;
}

function buildChangeStatements(db: Database, workspaceId: string, actor: Person, change: RosterChange): Statement[] {
  const record = (action: AuditEntry["action"], subject: string, detail?: string): Statement =>
    audit(db, { workspaceId, actor: actor.email, action, subject, detail });
  const inTeam = eq(invitations.workspaceId, workspaceId);
  const membership = ({ id }: TeamMember) => and(eq(memberships.workspaceId, workspaceId), eq(memberships.userId, id));
  const dropInvitationTo = (email: string): Statement =>
    db.delete(invitations).where(and(inTeam, eq(invitations.email, email)));
  // Otherwise someone about to be removed could leave themselves a way back in.
  const dropInvitationsBy = ({ id }: TeamMember, roles: readonly Role[]): Statement =>
    db.delete(invitations).where(and(inTeam, eq(invitations.invitedBy, id), inArray(invitations.role, [...roles])));

  switch (change.type) {
    case "invite": {
      const { email, role, hash } = change;
      const expiresAt = fromNow(INVITATION_DAYS * 86_400);
      return [
        db.delete(invitations).where(and(inTeam, sql`not ${isPending}`)),
        dropInvitationTo(email),
        db.insert(invitations).values({ hash, workspaceId, email, role, invitedBy: actor.id, expiresAt }),
        record("member_invited", email, role),
      ];
    }
    case "cancel":
      return [dropInvitationTo(change.email), record("invitation_cancelled", change.email)];
    case "accept":
      return [
        dropInvitationTo(actor.email),
        db.insert(memberships).values({ workspaceId, userId: actor.id, role: change.role }).onConflictDoNothing(),
        record("invitation_accepted", actor.email, change.role),
      ];
    case "set_role": {
      const { member, role } = change;
      const unmanaged = ROLES.filter((invited) => !manages(role, invited));
      return [
        db.update(memberships).set({ role }).where(membership(member)),
        dropInvitationsBy(member, unmanaged),
        record("role_changed", member.email, `${member.role} to ${role}`),
      ];
    }
    case "remove": {
      const { member } = change;
      return [
        db.delete(memberships).where(membership(member)),
        db
          .update(users)
          .set({ formerTeams: sql`array_append(array_remove(${users.formerTeams}, ${workspaceId}), ${workspaceId})` })
          .where(eq(users.id, member.id)),
        dropInvitationTo(member.email),
        dropInvitationsBy(member, ROLES),
        record(member.id === actor.id ? "member_left" : "member_removed", member.email),
      ];
    }
  }
}
