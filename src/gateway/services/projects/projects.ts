import type { Link } from "../../../../durable-objects/gate/directory.ts";
import { Failure } from "../../../core/failure.ts";
import type { Project, ProjectRef, Repository } from "../../../core/projects/project.ts";
import { recordAudit } from "../../../db/audit.ts";
import { listMembers } from "../accounts/teams.ts";
import { type Caller, tenantFor } from "../caller.ts";

/** Oldest first. */
export function listProjects(caller: Caller): Promise<ProjectRef[]> {
  return tenantFor(caller).gate((gate) => gate.listProjects());
}

/** With their aliases and links, and beside them those whose deletion is unfinished. */
export function listProjectDetails(caller: Caller): Promise<{ projects: Project[]; deleting: ProjectRef[] }> {
  return tenantFor(caller).gate((gate) => gate.listProjectDetails());
}

/** Makes a repository use the memory of the project with that name or id, or without one, its own again. */
export async function linkRepository(caller: Caller, repository: Repository, project?: string): Promise<Link> {
  const { env, user, workspace } = caller;
  const tenant = tenantFor(caller);
  const target = project === undefined ? undefined : await requireProject(caller, project);
  const members = await listMembers(caller);

  const { own, uses } = await tenant.gate((gate) => gate.linkRepository(workspace.id, repository, target?.id));
  await Promise.all(members.map(({ id }) => tenant.hub(id, (hub) => hub.redial())));
  const isLinked = own.id !== uses.id;
  const action = isLinked ? "project_linked" : "project_unlinked";
  const detail = isLinked ? uses.id : undefined;
  await recordAudit(env, { workspaceId: workspace.id, actor: user.email, action, subject: own.id, detail });
  return { own, uses };
}

export async function requireProject(caller: Caller, nameOrId: string): Promise<ProjectRef> {
  return requireOneProject(await tenantFor(caller).gate((gate) => gate.findProjects(nameOrId)));
}

/** The single match for a name or an id. Throws when there is none, or several. */
export function requireOneProject([first, ...others]: ProjectRef[]): ProjectRef {
  if (!first) throw new Failure("not_found", "This workspace has no such project. `dejabug project list` shows them.");
  if (others.length === 0) return first;
  throw new Failure("ambiguous_project", "That name fits several projects. Pass an id from `dejabug project list`.");
}
