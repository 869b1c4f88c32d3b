import { type Context, Hono } from "hono";
import * as z from "zod";
import type { Scope } from "../../core/principal.ts";
import { Repository } from "../../core/projects/project.ts";
import { AnyHeader, ProjectLine } from "../../core/transfer/backup.ts";
import { BATCH } from "../../core/transfer/batches.ts";
import { JournalLine, readRow } from "../../core/transfer/rows.ts";
import { getCaller } from "../auth/authenticate.ts";
import type { AppEnv } from "../http/env.ts";
import { parseBody } from "../http/parse-arguments.ts";
import { projectName } from "../http/storable.ts";
import { type Caller, requireBinding, requireScope } from "../services/caller.ts";
import { requireProject } from "../services/projects/projects.ts";
import { findProjectToBackUp, readBackupPage } from "../services/transfer/backup.ts";
import { ensureDestination, exportDocument, importLines } from "../services/transfer/documents.ts";
import { restoreBatch } from "../services/transfer/restore.ts";

/** `workspace` is what the caller's checkout is bound to. It can only make a call fail. */
const Bound = z.object({ workspace: z.string().optional() });
const project = projectName.optional();
const rows = z.array(z.unknown()).max(BATCH.rows);

const cursor = z.string().optional();

const Destination = Bound.extend({ project, repository: Repository.optional() });
const Backup = Destination.extend({ cursor });
const Export = Bound.extend({ format: z.enum(["recorder", "toolkit"]), project, cursor });
const Import = Bound.extend({ project: z.string().max(100), rows });
const Restore = Bound.extend({
  header: AnyHeader,
  projects: z.array(ProjectLine).max(BATCH.rows),
  rows,
  into: project,
});

/** For `dejabug export` and `dejabug import`. Each call is one page or one batch, and is safe to repeat. */
export const transfer = new Hono<AppEnv>();

transfer.post("/backup", async (c) => {
  const body = await parseBody(Backup, c.req.raw);
  const caller = authorise(c, body, "memory:read");
  const which = body.project ?? body.repository;
  const only = which === undefined ? undefined : await findProjectToBackUp(caller, which);
  const page = await readBackupPage(caller, body.cursor, only?.id);
  return c.json({ ...page, project: only && { id: only.id, name: only.name } });
});

transfer.post("/export", async (c) => {
  const body = await parseBody(Export, c.req.raw);
  const caller = authorise(c, body, "memory:read");
  const only = body.project === undefined ? undefined : await requireProject(caller, body.project);
  return c.json(await exportDocument(caller, body.format, only?.id, body.cursor));
});

transfer.post("/destination", async (c) => {
  const body = await parseBody(Destination, c.req.raw);
  return c.json(await ensureDestination(authorise(c, body, "memory:write"), body.project, body.repository));
});

transfer.post("/import", async (c) => {
  const body = await parseBody(Import, c.req.raw);
  const caller = authorise(c, body, "memory:write");
  const { id } = await requireProject(caller, body.project);
  const lines = body.rows.map((row) => readRow(JournalLine, row));
  return c.json({ outcomes: await importLines(caller, id, lines, true) });
});

transfer.post("/restore", async (c) => {
  const body = await parseBody(Restore, c.req.raw);
  return c.json(await restoreBatch(authorise(c, body, "memory:write"), body));
});

function authorise(c: Context<AppEnv>, { workspace }: z.infer<typeof Bound>, scope: Scope): Caller {
  const caller = getCaller(c);
  requireScope(caller, scope, scope === "memory:read" ? "Exporting" : "Importing");
  requireBinding(caller, workspace);
  c.header("Cache-Control", "no-store");
  return caller;
}
