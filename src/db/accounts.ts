import { asc, eq, sql } from "drizzle-orm";
import { newId } from "../core/ids.ts";
import type { Person } from "../core/principal.ts";
import { memberships, users, workspaces } from "./schema.ts";
import { asAccounts, type DatabaseSettings } from "./transaction.ts";

export interface Member {
  user: Person;
  workspaceId: string;
}

export interface Membership {
  email: string;
  /** Null for the user's private workspace. */
  team: string | null;
  role: string;
}

/** Makes whatever is missing of a user, their private workspace, and their place in a team. Safe to repeat. */
export async function ensureMember(settings: DatabaseSettings, email: string, team?: string): Promise<Member> {
  // Each upsert rewrites a column with its own value, because DO NOTHING would return no row.
  const [rows] = await asAccounts(settings, (db) => [
    db
      .insert(users)
      .values({ id: newId("usr"), email })
      .onConflictDoUpdate({ target: users.email, set: { email } })
      .returning({ id: users.id, email: users.email }),
  ]);
  const user = only(rows);
  const privateId = await join(settings, user, { kind: "private", ownerId: user.id });
  return {
    user,
    workspaceId: team === undefined ? privateId : await join(settings, user, { kind: "team", slug: team }),
  };
}

async function join(
  settings: DatabaseSettings,
  user: Person,
  workspace: { kind: "private"; ownerId: string } | { kind: "team"; slug: string },
): Promise<string> {
  const [column, value] =
    workspace.kind === "team" ? [workspaces.slug, workspace.slug] : [workspaces.ownerId, workspace.ownerId];
  const workspaceId = sql`(select ${workspaces.id} from ${workspaces} where ${column} = ${value})`;
  const hasMembers = sql`exists (select from ${memberships} where ${memberships.workspaceId} = ${workspaceId})`;

  // The upsert locks the workspace's row, so of two first members only one becomes its owner.
  const [rows] = await asAccounts(settings, (db) => [
    db
      .insert(workspaces)
      .values({ id: newId("ws"), ...workspace })
      .onConflictDoUpdate({ target: column, set: { kind: workspace.kind } })
      .returning({ id: workspaces.id }),
    db
      .insert(memberships)
      .values({ workspaceId, userId: user.id, role: sql`case when ${hasMembers} then 'member' else 'owner' end` })
      .onConflictDoNothing(),
  ]);
  return only(rows).id;
}

export async function hasUsers(settings: DatabaseSettings): Promise<boolean> {
  const [rows] = await asAccounts(settings, (db) => [db.select({ id: users.id }).from(users).limit(1)]);
  return rows.length > 0;
}

export async function listMemberships(settings: DatabaseSettings): Promise<Membership[]> {
  const [rows] = await asAccounts(settings, (db) => [
    db
      .select({ email: users.email, team: workspaces.slug, role: memberships.role })
      .from(memberships)
      .innerJoin(users, eq(users.id, memberships.userId))
      .innerJoin(workspaces, eq(workspaces.id, memberships.workspaceId))
      .orderBy(asc(users.email), asc(workspaces.slug)),
  ]);
  return rows;
}

export async function listWorkspaceIds(settings: DatabaseSettings): Promise<string[]> {
  const [rows] = await asAccounts(settings, (db) => [db.select({ id: workspaces.id }).from(workspaces)]);
  return rows.map(({ id }) => id);
}

function only<Row>([row]: Row[]): Row {
  if (row === undefined) throw new Error("An upsert returned no row.");
  return row;
}
