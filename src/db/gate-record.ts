import { and, eq, isNull, sql } from "drizzle-orm";
import { isGrantId } from "../core/ids.ts";
import { OwnLimits } from "../core/limits.ts";
import { type Principal, roleAllows } from "../core/principal.ts";
import type { Project } from "../core/projects/project.ts";
import { WORKSPACE } from "./accounts.ts";
import {
  apiKeys,
  grants,
  memberships,
  projects,
  tombstones,
  users,
  workspaceLimits,
  workspaces,
} from "./schema/index.ts";
import { asTenant, type DatabaseSettings, eqIfGiven } from "./transaction.ts";

/** What Postgres holds of a workspace's gate, apart from credentials. */
export interface GateRecord {
  /** Oldest first, and with those whose deletion is unfinished. */
  projects: Project[];
  deletedIds: string[];
  limits: OwnLimits | undefined;
  /** The workspace is being deleted. */
  isClosed: boolean;
  highestSeq: number;
}

/** Undefined when this database does not have the workspace. */
export async function readGateRecord(settings: DatabaseSettings, workspaceId: string): Promise<GateRecord | undefined> {
  const isDeletedProject = and(eq(tombstones.workspaceId, workspaceId), isNull(tombstones.label));
  const [rows, deleted, [own], [workspace]] = await asTenant(settings, workspaceId, (db) => [
    db.select().from(projects).where(eq(projects.workspaceId, workspaceId)).orderBy(projects.createdAt, projects.seq),
    db.select({ id: tombstones.id }).from(tombstones).where(isDeletedProject),
    db.select().from(workspaceLimits).where(eq(workspaceLimits.workspaceId, workspaceId)),
    db.select({ deletedWith: workspaces.deletedWith }).from(workspaces).where(eq(workspaces.id, workspaceId)),
  ]);
  if (!workspace) return undefined;
  return {
    projects: rows.map(({ id, name, aliases, linkedTo }) => ({ id, name, aliases, ...(linkedTo && { linkedTo }) })),
    deletedIds: deleted.map(({ id }) => id),
    limits: own && OwnLimits.parse(own.limits),
    isClosed: workspace.deletedWith !== null,
    highestSeq: rows.reduce((highest, { seq }) => Math.max(highest, seq), own?.seq ?? 0),
  };
}

/** Whom an unrevoked credential speaks for. `handle` is a grant's id, or a key's hash. */
export async function findPrincipal(
  settings: DatabaseSettings,
  workspaceId: string,
  handle: string,
): Promise<Principal | undefined> {
  return (await readPrincipals(settings, workspaceId, isGrantId(handle) ? "grants" : "keys", handle)).get(handle);
}

/** By handle: all the unrevoked credentials of one kind, or only the one named. */
export async function readPrincipals(
  settings: DatabaseSettings,
  workspaceId: string,
  kind: "grants" | "keys",
  only?: string,
): Promise<Map<string, Principal>> {
  const [table, handleColumn, expiry] =
    kind === "grants" ? [grants, grants.id, sql`null`] : [apiKeys, apiKeys.hash, apiKeys.expiresAt];
  const [rows] = await asTenant(settings, workspaceId, (db) => [
    db
      .select({
        handle: handleColumn,
        credentialId: table.id,
        scopes: table.scopes,
        expiresAt: sql<number | null>`(extract(epoch from ${expiry}::timestamptz) * 1000)::float8`,
        role: memberships.role,
        user: { id: users.id, email: users.email },
        workspace: WORKSPACE,
      })
      .from(table)
      .innerJoin(memberships, and(eq(memberships.workspaceId, table.workspaceId), eq(memberships.userId, table.userId)))
      .innerJoin(users, eq(users.id, table.userId))
      .innerJoin(workspaces, eq(workspaces.id, table.workspaceId))
      .where(and(eq(table.workspaceId, workspaceId), eqIfGiven(handleColumn, only), isNull(table.revokedAt))),
  ]);
  return new Map(
    rows.map(({ handle, ...row }) => {
      const scopes = row.scopes.filter((scope) => roleAllows(row.role, scope));
      return [handle, { ...row, scopes, expiresAt: row.expiresAt ?? undefined }];
    }),
  );
}
