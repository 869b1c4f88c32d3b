import { Hono } from "hono";
import * as z from "zod";
import { Tenant } from "../../../durable-objects/tenant.ts";
import { Failure } from "../../core/failure.ts";
import { type ProjectRef, Repository } from "../../core/projects/project.ts";
import { recordAudit } from "../../db/audit.ts";
import { teamOf } from "../accounts/teams.ts";
import { requireScope } from "../auth/authenticate.ts";
import type { AppEnv } from "../env.ts";
import { parseBody } from "../parse-arguments.ts";

/** Without a project, it unlinks. */
const Link = z.strictObject({ repository: Repository, project: z.string().max(500).optional() });

/** The projects of the credential's own workspace. */
export const projects = new Hono<AppEnv>();

projects.get("/", async (c) => {
  const { principal } = c.var;
  requireScope(principal, "memory:read", "Listing projects");
  return c.json({ projects: await new Tenant(c.env, principal.workspace.id).gate((gate) => gate.listProjects()) });
});

projects.post("/link", async (c) => {
  const { principal } = c.var;
  const { workspace, user } = principal;
  requireScope(principal, "memory:write", "Linking a project");
  const { repository, project } = await parseBody(Link, c.req.raw);
  const tenant = new Tenant(c.env, workspace.id);
  const target = project === undefined ? undefined : only(await tenant.gate((gate) => gate.findProjects(project)));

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

function only([first, ...others]: ProjectRef[]): ProjectRef {
  if (!first) throw new Failure("not_found", "This workspace has no such project. `dejabug project list` shows them.");
  if (others.length === 0) return first;
  throw new Failure("ambiguous_project", "That name fits several projects. Pass an id from `dejabug project list`.");
}
