import { Hono } from "hono";
import * as z from "zod";
import { Tenant } from "../../../durable-objects/tenant.ts";
import { isProjectId } from "../../core/ids.ts";
import { Repository } from "../../core/projects/project.ts";
import { recordAudit } from "../../db/audit.ts";
import { requireScope } from "../auth/scope.ts";
import type { AppEnv } from "../http/env.ts";
import { parseArguments, parseBody } from "../http/parse-arguments.ts";
import { teamOf } from "../services/accounts/teams.ts";
import { deleteProject, onlyProject, projectToDelete } from "../services/deletion/project.ts";

/** Without a project, it unlinks. */
const Link = z.strictObject({ repository: Repository, project: z.string().max(500).optional() });
const Named = z.strictObject({ project: z.string().max(500) });
/** An id, since by the next step the name may be that of a new project. */
const Identified = z.strictObject({ project: z.string().refine(isProjectId, "expected a project's id") });

/** The projects of the credential's own workspace. */
export const projects = new Hono<AppEnv>();

projects.get("/", async (c) => {
  const { principal } = c.var;
  requireScope(principal, "memory:read", "Listing projects");
  const tenant = new Tenant(c.env, principal.workspace.id);
  return c.json({
    projects: await tenant.gate((gate) => gate.listProjects()),
    deleting: await tenant.gate((gate) => gate.listUnfinishedDeletions()),
  });
});

projects.post("/link", async (c) => {
  const { principal } = c.var;
  const { workspace, user } = principal;
  requireScope(principal, "memory:write", "Linking a project");
  const { repository, project } = await parseBody(Link, c.req.raw);
  const tenant = new Tenant(c.env, workspace.id);
  const target =
    project === undefined ? undefined : onlyProject(await tenant.gate((gate) => gate.findProjects(project)));

  const members = workspace.kind === "team" ? (await teamOf(c.env, user, workspace.name)).roster.members : [user];

  const { own, uses } = await tenant.gate((gate) => gate.linkRepository(workspace.id, repository, target?.id));
  await Promise.all(members.map(({ id }) => tenant.hub(id, (hub) => hub.redial())));
  const isLinked = own.id !== uses.id;
  await recordAudit(c.env, {
    workspaceId: workspace.id,
    actor: user.email,
    action: isLinked ? "project_linked" : "project_unlinked",
    subject: own.id,
    detail: isLinked ? uses.id : undefined,
  });
  return c.json({ workspace: workspace.name, own, uses });
});

projects.get("/deletion", async (c) => {
  const { principal } = c.var;
  const { workspace, user } = principal;
  requireScope(principal, "memory:write", "Deleting a project");
  const { project } = parseArguments(Named, c.req.query());
  return c.json({ workspace: workspace.name, project: await projectToDelete(c.env, user, workspace.id, project) });
});

projects.post("/deletion", async (c) => {
  const { principal } = c.var;
  requireScope(principal, "memory:write", "Deleting a project");
  const { project } = await parseBody(Identified, c.req.raw);
  return c.json(await deleteProject(c.env, principal.user, principal.workspace.id, project));
});
