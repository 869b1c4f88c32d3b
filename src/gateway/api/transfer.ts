import { type Context, Hono } from "hono";
import * as z from "zod";
import { Tenant } from "../../../durable-objects/tenant.ts";
import { Failure } from "../../core/failure.ts";
import { isProjectId } from "../../core/ids.ts";
import type { Scope } from "../../core/principal.ts";
import { type ProjectRef, Repository } from "../../core/projects/project.ts";
import { AnyHeader, BackupLine, headerOf, ProjectLine } from "../../core/transfer/backup.ts";
import { BATCH } from "../../core/transfer/batches.ts";
import { JournalLine, readRow } from "../../core/transfer/rows.ts";
import { recordAudit, recordAuditUnlessRecent } from "../../db/audit.ts";
import { requireBinding } from "../auth/binding.ts";
import { requireScope } from "../auth/scope.ts";
import type { AppEnv } from "../http/env.ts";
import { parseBody } from "../http/parse-arguments.ts";
import { projectParameters } from "../mcp/tools/shared/parameters.ts";
import { teamOf } from "../services/accounts/teams.ts";
import { backupPage } from "../services/transfer/backup.ts";
import { type Mover, requireAdministrator } from "../services/transfer/caller.ts";
import { documentPage } from "../services/transfer/export.ts";
import { importLines } from "../services/transfer/import.ts";
import { isOwnBackup, restoreLines } from "../services/transfer/restore.ts";

/** `workspace` is what the caller's checkout is bound to. It can only make a call fail. */
const Bound = z.object({ workspace: z.string().optional() });
const { project } = projectParameters;
const rows = z.array(z.unknown()).max(BATCH.rows);

const Backup = Bound.extend({ cursor: z.string().optional() });
const Export = Backup.extend({ format: z.enum(["recorder", "toolkit"]), project });
const Destination = Bound.extend({ project, repository: Repository.optional() });
const Import = Bound.extend({ project: z.string().max(100), rows });
const Restore = Bound.extend({ header: AnyHeader, projects: z.array(ProjectLine).max(BATCH.rows), rows });

/** For `dejabug export` and `dejabug import`. Each call is one page or one batch, and is safe to repeat. */
export const transfer = new Hono<AppEnv>();

transfer.post("/backup", async (c) => {
  const body = await parseBody(Backup, c.req.raw);
  return c.json(await backupPage(admit(c, body, "memory:read"), body.cursor));
});

transfer.post("/export", async (c) => {
  const body = await parseBody(Export, c.req.raw);
  const mover = admit(c, body, "memory:read");
  const only = body.project === undefined ? undefined : ((await find(mover, body.project)) ?? unknownProject());
  return c.json(await documentPage(mover, body.format, only?.id, body.cursor));
});

transfer.post("/destination", async (c) => {
  const body = await parseBody(Destination, c.req.raw);
  const mover = admit(c, body, "memory:write");
  const { tenant, journal } = mover;
  const { project: name, repository } = body;
  if (name === undefined) {
    if (!repository) throw new Failure("invalid_argument", "Name the project to import into, with --project.");
    return c.json(await tenant.gate((gate) => gate.ensureRepositoryProject(journal.workspaceId, repository)));
  }
  const found = await find(mover, name);
  if (!found && isProjectId(name)) unknownProject();
  return c.json(found ?? (await tenant.gate((gate) => gate.ensureNamedProject(journal.workspaceId, name))));
});

transfer.post("/import", async (c) => {
  const body = await parseBody(Import, c.req.raw);
  const mover = admit(c, body, "memory:write");
  const { id } = (await find(mover, body.project)) ?? unknownProject();
  const lines = body.rows.map((row) => readRow(JournalLine, row));
  return c.json({ outcomes: await importLines(mover, id, lines, true) });
});

transfer.post("/restore", async (c) => {
  const body = await parseBody(Restore, c.req.raw);
  const mover = admit(c, body, "memory:write");
  const { workspace, user } = mover.principal;
  requireAdministrator(mover.principal, "Restoring a backup", "It keeps other people's names and evidence.");
  const header = headerOf(body.header);
  const lines = body.rows.map((row) => readRow(BackupLine, row));
  const members = workspace.kind === "team" ? (await teamOf(c.env, user, workspace.name)).roster.members : [user];
  const is_own = isOwnBackup(mover, header);
  if (!is_own && lines.length + body.projects.length > 0) {
    // A backup starts with its projects, unless somebody has cut them out.
    const record = lines.some((line) => "aliases" in line) ? recordAudit : recordAuditUnlessRecent;
    const entry = { workspaceId: workspace.id, actor: user.email, subject: header.workspace.id };
    await record(c.env, { ...entry, action: "backup_restored" });
  }
  const outcomes = await restoreLines(mover, { header, projects: body.projects, rows: lines }, members);
  return c.json({ outcomes, is_own });
});

function admit(c: Context<AppEnv>, { workspace }: z.infer<typeof Bound>, scope: Scope): Mover {
  const { principal } = c.var;
  requireScope(principal, scope, scope === "memory:read" ? "Exporting" : "Importing");
  requireBinding(principal, workspace);
  c.header("Cache-Control", "no-store");
  const workspaceId = principal.workspace.id;
  const journal = { settings: c.env, workspaceId };
  return { principal, tenant: new Tenant(c.env, workspaceId), journal, receivedAt: Date.now() };
}

async function find({ tenant }: Mover, nameOrId: string): Promise<ProjectRef | undefined> {
  const [found, another] = await tenant.gate((gate) => gate.findProjects(nameOrId));
  if (!another) return found;
  throw new Failure("ambiguous_project", "That name fits several projects. Pass an id from `dejabug project list`.");
}

function unknownProject(): never {
  throw new Failure("not_found", "This workspace has no such project. `dejabug project list` shows them.");
}
