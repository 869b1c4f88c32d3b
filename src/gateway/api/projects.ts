import { Hono } from "hono";
import * as z from "zod";
import { isProjectId } from "../../core/ids.ts";
import { DescribedProject } from "../../core/projects/labels.ts";
import { Repository } from "../../core/projects/project.ts";
import { getCaller } from "../auth/authenticate.ts";
import type { AppEnv } from "../http/env.ts";
import { parseArguments, parseBody } from "../http/parse-arguments.ts";
import { requireScope } from "../services/caller.ts";
import { deleteProject, planProjectDeletion } from "../services/deletion/deletion.ts";
import { linkRepository, listProjectDetails } from "../services/projects/projects.ts";

/** Without a project, it unlinks. */
const Link = z.strictObject({ repository: Repository, project: z.string().max(500).optional() });
const ByName = z.strictObject({ project: z.string().max(500) });
/** An id, since by the next step the name may be that of a new project. */
const ById = z.strictObject({ project: z.string().refine(isProjectId, "expected a project's id") });

/** The projects of the credential's own workspace. */
export const projects = new Hono<AppEnv>();

projects.get("/", async (c) => {
  requireScope(c.var.principal, "memory:read", "Listing projects");
  const { projects: all, deleting } = await listProjectDetails(getCaller(c));
  return c.json({ projects: all.map((project) => DescribedProject.parse(project)), deleting });
});

projects.post("/link", async (c) => {
  const caller = getCaller(c);
  requireScope(caller, "memory:write", "Linking a project");
  const { repository, project } = await parseBody(Link, c.req.raw);
  return c.json({ workspace: caller.workspace.name, ...(await linkRepository(caller, repository, project)) });
});

projects.get("/deletion", async (c) => {
  const caller = getCaller(c);
  requireScope(caller, "memory:write", "Deleting a project");
  const { project } = parseArguments(ByName, c.req.query());
  return c.json({ workspace: caller.workspace.name, ...(await planProjectDeletion(caller, project)) });
});

projects.post("/deletion", async (c) => {
  requireScope(c.var.principal, "memory:write", "Deleting a project");
  const { project } = await parseBody(ById, c.req.raw);
  return c.json(await deleteProject(getCaller(c), project));
});
