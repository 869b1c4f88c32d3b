import type { Dossier } from "../../../../../durable-objects/memory/memory-store.ts";
import { isProjectId } from "../../../../core/ids.ts";
import type { Actor } from "../../../../core/memory/events.ts";
import { noSuchError } from "../../../../core/memory/review.ts";
import type { ProjectRef } from "../../../../core/projects/project.ts";
import { Signature } from "../../../../core/transfer/events.ts";
import { findSignature } from "../../../mcp/tools/shared/log.ts";
import type { Member } from "../member.tsx";
import { errorPath, pathTo } from "../paths.ts";

/** The error that an address names, and who is asking. Memory may not hold it. */
export interface Subject {
  member: Member;
  actor: Actor;
  project: ProjectRef;
  signature: string;
  path: string;
}

export async function subjectOf(member: Member): Promise<Subject> {
  const { c, tenant, place, user } = member;
  const { project: projectId = "", signature: asked = "" } = c.req.param();
  const isWellFormed = isProjectId(projectId) && Signature.safeParse(asked).success;
  const [project] = isWellFormed ? await tenant.gate((gate) => gate.findProjects(projectId)) : [];
  if (!project) throw noSuchError();
  const signature = await findSignature(tenant, project.id, asked);
  const actor = { workspaceId: place.id, projectId, by: { id: user.id, email: user.email } };
  return { member, actor, project, signature, path: pathTo(member, errorPath(projectId, signature)) };
}

export async function dossierOf({ member, project, signature }: Subject): Promise<Dossier> {
  const dossier = await member.tenant.memory(project.id, (memory) => memory.dossier(signature));
  if (!dossier) throw noSuchError();
  return dossier;
}
