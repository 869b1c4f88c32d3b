import { and, eq, isNull } from "drizzle-orm";
import { OwnLimits } from "../core/limits.ts";
import type { Project } from "../core/projects/project.ts";
import { projects, tombstones, workspaceLimits, workspaces } from "./schema/index.ts";
import { asTenant, type DatabaseSettings } from "./transaction.ts";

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
  const [rows, deleted, [own], [workspace]] = await asTenant(settings, workspaceId, (db) => [
    db.select().from(projects).where(eq(projects.workspaceId, workspaceId)).orderBy(projects.createdAt, projects.seq),
    db
      .select({ id: tombstones.id })
      .from(tombstones)
      .where(and(eq(tombstones.workspaceId, workspaceId), isNull(tombstones.label))),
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
