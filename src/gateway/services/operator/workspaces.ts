import type { RebuildProgress } from "../../../../durable-objects/memory/rebuild.ts";
import type { Backlog } from "../../../../durable-objects/support/outbox.ts";
import { Tenant } from "../../../../durable-objects/tenant.ts";
import { OPERATOR } from "../../../core/accounts/audit.ts";
import { Failure, unwrap } from "../../../core/failure.ts";
import { type LimitChanges, type LimitUsage, PERIODS } from "../../../core/limits.ts";
import type { ProjectRef } from "../../../core/projects/project.ts";
import { hasUsers, listWorkspaceIds } from "../../../db/accounts.ts";
import { recordAudit } from "../../../db/audit.ts";
import { readRoster } from "../../../db/teams.ts";
import { asTenant } from "../../../db/transaction.ts";
import type { Env } from "../../http/env.ts";
import { listWorkspaces } from "../accounts/workspaces.ts";
import { finishDeletions, TimeBudget } from "../deletion/project.ts";
import { requireOneProject } from "../projects/projects.ts";
import { requireAccount } from "./users.ts";

// What the operator does to workspaces. `name` is a team's slug, or for a private workspace, its user's address.

export { listWorkspaceNames } from "../../../db/accounts.ts";

/** No workspace has this id, so its gate stays empty and it sees no row. */
const NO_WORKSPACE = "readiness";
/** Each is a subrequest, and Cloudflare allows a request 10,000. */
const OBJECTS_PER_PAGE = 500;

type ObjectBacklog = Backlog & { workspace: string; project: string | null };

/** With no changes, it only reads. */
export async function changeLimits(env: Env, name: string, changes: LimitChanges): Promise<LimitUsage[]> {
  const workspaceId = await findWorkspaceId(env, name);
  const usage = await new Tenant(env, workspaceId).gate((gate) => gate.changeLimits(workspaceId, changes));
  const detail = PERIODS.flatMap((period) => (changes[period] ? [`${period} ${changes[period]}`] : [])).join(", ");
  if (detail) await recordAudit(env, { workspaceId, actor: OPERATOR, action: "limit_changed", subject: name, detail });
  return usage;
}

/** One step, to be repeated until done. Also ends any deletion that was cut off, or that restored storage has missed. */
export async function rebuildGate(env: Env, name: string): Promise<{ done: boolean; projects: ProjectRef[] }> {
  const workspaceId = await findWorkspaceId(env, name);
  const tenant = new Tenant(env, workspaceId);
  await tenant.gate((gate) => gate.rebuild(workspaceId));
  const done = await finishDeletions(env, workspaceId, OPERATOR, new TimeBudget());
  return { done, projects: await tenant.gate((gate) => gate.listProjects()) };
}

/** One step, to be repeated until done. */
export async function rebuildMemory(env: Env, name: string, projectId: string): Promise<RebuildProgress> {
  const workspaceId = await findWorkspaceId(env, name);
  const tenant = new Tenant(env, workspaceId);
  const { id } = requireOneProject(await tenant.gate((gate) => gate.findProjects(projectId)));
  return unwrap(await tenant.memory(id, (memory) => memory.rebuild(workspaceId, id)));
}

/** Throws unless both Postgres roles and a Durable Object answer. */
export async function checkReadiness(env: Env): Promise<{ has_users: boolean }> {
  const [has_users] = await Promise.all([
    hasUsers(env),
    asTenant(env, NO_WORKSPACE, () => []),
    new Tenant(env, NO_WORKSPACE).gate((gate) => gate.backlog(false)),
  ]);
  return { has_users };
}

/** The objects with events that Postgres lacks, in the workspaces whose ids follow `after`. `next` continues it. */
export async function listBacklogs(
  env: Env,
  { retry, after }: { retry: boolean; after: string },
): Promise<{ backlogs: ObjectBacklog[]; next: string | undefined }> {
  const backlogs: ObjectBacklog[] = [];
  let next: string | undefined;
  for (const workspace of (await listWorkspaceIds(env)).filter((id) => id > after).sort()) {
    const tenant = new Tenant(env, workspace);
    backlogs.push({ workspace, project: null, ...(await tenant.gate((gate) => gate.backlog(retry))) });
    for (const { id } of await tenant.gate((gate) => gate.listProjects())) {
      backlogs.push({ workspace, project: id, ...(await tenant.memory(id, (memory) => memory.backlog(retry))) });
    }
    if (backlogs.length < OBJECTS_PER_PAGE) continue;
    next = workspace;
    break;
  }
  return { backlogs: backlogs.filter(({ waiting, parked }) => waiting + parked > 0), next };
}

async function findWorkspaceId(env: Env, name: string): Promise<string> {
  const workspace = name.includes("@")
    ? (await listWorkspaces(await requireAccount(env, name))).find(({ kind }) => kind === "private")
    : await readRoster(env, name);
  if (workspace) return workspace.id;
  throw new Failure(
    "not_found",
    `There is no team ${name}. Name a team by its slug, or a private workspace by its user's address. \`dejabug admin users\` lists both.`,
  );
}
