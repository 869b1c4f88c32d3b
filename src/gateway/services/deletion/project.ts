import { Tenant } from "../../../../durable-objects/tenant.ts";
import { isManager } from "../../../core/accounts/roster.ts";
import { Failure } from "../../../core/failure.ts";
import type { Person } from "../../../core/principal.ts";
import type { ProjectRef } from "../../../core/projects/project.ts";
import { placesOf } from "../../../db/accounts.ts";
import { markProjectDeleted, purgeProject } from "../../../db/project-deletion.ts";
import { listMemberIds } from "../../../db/workspaces.ts";
import type { Env } from "../../http/env.ts";
import { Step } from "../accounts/steps.ts";

/** The one project that this user would delete by that name or id. It changes nothing. */
export async function projectToDelete(
  env: Env,
  user: Person,
  workspaceId: string,
  nameOrId: string,
): Promise<ProjectRef> {
  const role = (await placesOf(env, user.id)).find(({ id }) => id === workspaceId)?.role;
  if (!role || !isManager(role))
    throw new Failure("forbidden", "Only an owner or admin of the team can delete a project.");
  return onlyProject(await new Tenant(env, workspaceId).gate((gate) => gate.findToDelete(nameOrId)));
}

/** One step of the deletion. Call it again, with the project's id, until it is done. */
export async function deleteProject(
  env: Env,
  user: Person,
  workspaceId: string,
  nameOrId: string,
): Promise<{ project: ProjectRef; done: boolean }> {
  const project = await projectToDelete(env, user, workspaceId, nameOrId);
  return { project, done: await removeProject(env, workspaceId, project.id, user.email, new Step()) };
}

/** Carries on with each deletion that has begun. True once there is none. */
export async function finishDeletions(env: Env, workspaceId: string, actor: string, step: Step): Promise<boolean> {
  for (const { id } of await new Tenant(env, workspaceId).gate((gate) => gate.listUnfinishedDeletions())) {
    if (!(await removeProject(env, workspaceId, id, actor, step)) || step.isOver) return false;
  }
  return true;
}

/** Everyone who may have a hub in the workspace. */
export async function hubOwners(env: Env, workspaceId: string): Promise<Set<string>> {
  const former = await new Tenant(env, workspaceId).gate((gate) => gate.listFormerMembers());
  return new Set([...(await listMemberIds(env, workspaceId)), ...former]);
}

export function onlyProject([first, ...others]: ProjectRef[]): ProjectRef {
  if (!first) throw new Failure("not_found", "This workspace has no such project. `dejabug project list` shows them.");
  if (others.length === 0) return first;
  throw new Failure("ambiguous_project", "That name fits several projects. Pass an id from `dejabug project list`.");
}

// Each part is safe to repeat. Postgres is first, so that while it is down nothing is touched.
async function removeProject(env: Env, workspaceId: string, id: string, actor: string, step: Step): Promise<boolean> {
  const tenant = new Tenant(env, workspaceId);
  await markProjectDeleted(env, workspaceId, id, actor);
  await tenant.gate((gate) => gate.beginDeletion(workspaceId, id));
  await tenant.memory(id, (memory) => memory.erase());
  const owners = await hubOwners(env, workspaceId);
  await Promise.all(Array.from(owners, (userId) => tenant.hub(userId, (hub) => hub.forgetProject(id))));
  if (!(await step.finishes(() => purgeProject(env, workspaceId, id)))) return false;
  await tenant.gate((gate) => gate.endDeletion(id));
  return true;
}
