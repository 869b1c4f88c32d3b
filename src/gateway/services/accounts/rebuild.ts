import type { RebuildProgress } from "../../../../durable-objects/memory/rebuild.ts";
import { Tenant } from "../../../../durable-objects/tenant.ts";
import { OPERATOR } from "../../../core/accounts/audit.ts";
import { unwrap } from "../../../core/failure.ts";
import type { ProjectRef } from "../../../core/projects/project.ts";
import type { Env } from "../../http/env.ts";
import { finishDeletions, onlyProject } from "../deletion/project.ts";
import { workspaceIdOf } from "./named.ts";
import { Step } from "./steps.ts";

// Each is one step, for the operator, who calls it again until it is done. `workspace` is a slug or an address.

/** Also ends any deletion that was cut off, or that the objects' storage is too old to know of. */
export async function rebuildGate(env: Env, workspace: string): Promise<{ done: boolean; projects: ProjectRef[] }> {
  const workspaceId = await workspaceIdOf(env, workspace);
  const tenant = new Tenant(env, workspaceId);
  await tenant.gate((gate) => gate.rebuild(workspaceId));
  const done = await finishDeletions(env, workspaceId, OPERATOR, new Step());
  return { done, projects: await tenant.gate((gate) => gate.listProjects()) };
}

export async function rebuildMemory(env: Env, workspace: string, projectId: string): Promise<RebuildProgress> {
  const workspaceId = await workspaceIdOf(env, workspace);
  const tenant = new Tenant(env, workspaceId);
  const { id } = onlyProject(await tenant.gate((gate) => gate.findProjects(projectId)));
  return unwrap(await tenant.memory(id, (memory) => memory.rebuild(workspaceId, id)));
}
