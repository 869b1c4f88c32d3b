import type { Link } from "../../../../durable-objects/gate/directory.ts";
import { Failure, ignoreFailure } from "../../../core/failure.ts";
import {
  type DescribedProject,
  describeSource,
  labelProjects,
  summariseProject,
} from "../../../core/projects/labels.ts";
import type { ProjectRef, Repository } from "../../../core/projects/project.ts";
import { recordAudit } from "../../../db/audit.ts";
import { countErrorsByProject } from "../../../db/project-errors.ts";
import { listMembers } from "../accounts/teams.ts";
import { type Caller, tenantFor } from "../caller.ts";

const CHOICES_LISTED = 20;

export interface ProjectDetails extends DescribedProject {
  /** Its name, with more added where another project has that name too. */
  label: string;
  linkedTo: string | undefined;
}

/** Oldest first, and for display: a name that several have is extended to tell them apart. */
export async function listProjects(caller: Caller): Promise<ProjectRef[]> {
  return labelProjects(await tenantFor(caller).gate((gate) => gate.allProjects()));
}

/** Oldest first, and beside them those whose deletion is unfinished. */
export async function listProjectDetails(
  caller: Caller,
): Promise<{ projects: ProjectDetails[]; deleting: ProjectRef[] }> {
  const [{ projects, deleting }, counts] = await Promise.all([
    tenantFor(caller).gate((gate) => gate.listProjectDetails()),
    countErrorsByProject(caller.env, caller.workspace.id).catch(ignoreFailure),
  ]);
  const labels = labelProjects(projects);
  const described = projects.map((project, at) => {
    const { id, name, linkedTo } = project;
    const { errors = counts ? 0 : null, lastSeenAt = null } = counts?.get(id) ?? {};
    const last_error_at = lastSeenAt ? new Date(lastSeenAt).toJSON() : null;
    const label = labels[at]?.name ?? name;
    return { id, name, label, source: describeSource(project), errors, last_error_at, linkedTo };
  });
  return { projects: described, deleting };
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

/** The one project with that name or id. A name that fits several is refused, with the choices. */
export async function requireProject(caller: Caller, nameOrId: string): Promise<ProjectRef> {
  const matches = await tenantFor(caller).gate((gate) => gate.findProjects(nameOrId));
  return requireOneProject(matches, matches.length > 1 ? (await listProjectDetails(caller)).projects : []);
}

/** The single match for a name or an id. Throws when there is none, or several, which `details` then describes. */
export function requireOneProject(matches: ProjectRef[], details: DescribedProject[] = []): ProjectRef {
  const [first] = matches;
  if (!first) throw new Failure("not_found", "This workspace has no such project. `dejabug project list` shows them.");
  if (matches.length === 1) return first;
  const choices = matches.slice(0, CHOICES_LISTED).map(({ id, name }) => {
    const described = details.find((each) => each.id === id);
    return `${id} is ${name}${described ? ` (${summariseProject(described)})` : ""}`;
  });
  throw new Failure("ambiguous_project", `That name fits several projects: ${choices.join("; ")}. Pass one's id.`);
}
