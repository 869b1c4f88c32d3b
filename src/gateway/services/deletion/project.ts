import { Tenant } from "../../../../durable-objects/tenant.ts";
import { isManager } from "../../../core/accounts/roster.ts";
import { Failure } from "../../../core/failure.ts";
import type { ProjectRef } from "../../../core/projects/project.ts";
import { listMemberIds } from "../../../db/accounts.ts";
import { markProjectDeleted, purgeProject } from "../../../db/deletion.ts";
import type { Env } from "../../http/env.ts";
import { listWorkspaces } from "../accounts/workspaces.ts";
import { type Caller, tenantFor } from "../caller.ts";
import { requireOneProject } from "../projects/projects.ts";

const STEP_MS = 5_000;

/** The time that one request may spend on a long job. The caller sends the request again until the job is done. */
export class TimeBudget {
  readonly #endsAt = Date.now() + STEP_MS;

  get isSpent(): boolean {
    return Date.now() >= this.#endsAt;
  }

  /** Runs `batch` until it gives true, and at least once. False when the time is up first. */
  async repeat(batch: () => Promise<boolean>): Promise<boolean> {
    while (!(await batch())) if (this.isSpent) return false;
    return true;
  }
}

/** The one project that the caller would delete by that name or id. It changes nothing. */
export async function planProjectDeletion(caller: Caller, nameOrId: string): Promise<ProjectRef> {
  // From Postgres, since the caller's own role can be a few seconds old.
  const role = (await listWorkspaces(caller)).find(({ id }) => id === caller.workspace.id)?.role;
  if (!role || !isManager(role))
    throw new Failure("forbidden", "Only an owner or admin of the team can delete a project.");
  return requireOneProject(await tenantFor(caller).gate((gate) => gate.findToDelete(nameOrId)));
}

/** One step of the deletion. Call it again until it is done, by id: by then the name may be a new project's. */
export async function deleteProject(caller: Caller, id: string): Promise<{ project: ProjectRef; done: boolean }> {
  const { env, workspace, user } = caller;
  const project = await planProjectDeletion(caller, id);
  return { project, done: await removeProject(env, workspace.id, project.id, user.email, new TimeBudget()) };
}

/** Carries on with each deletion that has begun. True once there is none. */
export async function finishDeletions(
  env: Env,
  workspaceId: string,
  actor: string,
  budget: TimeBudget,
): Promise<boolean> {
  const { deleting } = await new Tenant(env, workspaceId).gate((gate) => gate.listProjectDetails());
  for (const { id } of deleting) {
    if (!(await removeProject(env, workspaceId, id, actor, budget)) || budget.isSpent) return false;
  }
  return true;
}

/** Everyone who may have a hub in the workspace. */
export async function listHubOwners(env: Env, workspaceId: string): Promise<Set<string>> {
  const former = await new Tenant(env, workspaceId).gate((gate) => gate.listFormerMembers());
  return new Set([...(await listMemberIds(env, workspaceId)), ...former]);
}

// Each part is safe to repeat. Postgres is first, so that while it is down nothing is touched.
async function removeProject(
  env: Env,
  workspaceId: string,
  id: string,
  actor: string,
  budget: TimeBudget,
): Promise<boolean> {
  const tenant = new Tenant(env, workspaceId);
  await markProjectDeleted(env, workspaceId, id, actor);
  await tenant.gate((gate) => gate.beginDeletion(workspaceId, id));
  await tenant.memory(id, (memory) => memory.erase());
  const owners = await listHubOwners(env, workspaceId);
  await Promise.all(Array.from(owners, (userId) => tenant.hub(userId, (hub) => hub.forgetProject(id))));
  if (!(await budget.repeat(() => purgeProject(env, workspaceId, id)))) return false;
  await tenant.gate((gate) => gate.endDeletion(id));
  return true;
}
