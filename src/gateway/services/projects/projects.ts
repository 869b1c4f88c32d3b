import { Failure } from "../../../core/failure.ts";
import type { ProjectRef } from "../../../core/projects/project.ts";
import { type Caller, tenantFor } from "../caller.ts";

/** Oldest first. */
export function listProjects(caller: Caller): Promise<ProjectRef[]> {
  return tenantFor(caller).gate((gate) => gate.listProjects());
}

/** The single match for a name or an id. Throws when there is none, or several. */
export function requireOneProject([first, ...others]: ProjectRef[]): ProjectRef {
  if (!first) throw new Failure("not_found", "This workspace has no such project. `dejabug project list` shows them.");
  if (others.length === 0) return first;
  throw new Failure("ambiguous_project", "That name fits several projects. Pass an id from `dejabug project list`.");
}
