import { Hono } from "hono";
import * as z from "zod";
import type { Backlog } from "../../../durable-objects/support/outbox.ts";
import { Tenant } from "../../../durable-objects/tenant.ts";
import { hasUsers, listWorkspaceIds } from "../../db/accounts.ts";
import { asTenant } from "../../db/transaction.ts";
import type { AppEnv, Env } from "../http/env.ts";
import { parseBody } from "../http/parse-arguments.ts";

/** No workspace has this id, so its gate stays empty and it sees no row. */
const NOBODY = "readiness";
/** Each is a subrequest, and Cloudflare allows a request 10,000. */
const OBJECTS_A_PAGE = 500;

const OutboxQuery = z.strictObject({
  retry: z.boolean().default(false),
  /** Asked for, since an older command would take the first page for the whole. */
  paged: z.boolean().default(false),
  after: z.string().max(100).default(""),
});

/** These wake Postgres, so they are behind the admin token. */
export const monitoring = new Hono<AppEnv>();

monitoring.get("/ready", async (c) => {
  const [has_users] = await Promise.all([
    hasUsers(c.env),
    asTenant(c.env, NOBODY, () => []),
    new Tenant(c.env, NOBODY).gate((gate) => gate.backlog(false)),
  ]);
  return c.json({ status: "ready", has_users });
});

monitoring.post("/outbox", async (c) => {
  const { retry, paged, after } = await parseBody(OutboxQuery, c.req.raw);
  const backlogs: Backlogs = [];
  let next: string | undefined;
  for (const workspace of (await listWorkspaceIds(c.env)).filter((id) => id > after).sort()) {
    backlogs.push(...(await backlogsOf(c.env, workspace, retry)));
    if (!paged || backlogs.length < OBJECTS_A_PAGE) continue;
    next = workspace;
    break;
  }
  return c.json({ backlogs: backlogs.filter(({ waiting, parked }) => waiting + parked > 0), next });
});

type Backlogs = (Backlog & { workspace: string; project: string | null })[];

async function backlogsOf(env: Env, workspace: string, retry: boolean): Promise<Backlogs> {
  const tenant = new Tenant(env, workspace);
  const backlogs: Backlogs = [{ workspace, project: null, ...(await tenant.gate((gate) => gate.backlog(retry))) }];
  for (const { id } of await tenant.gate((gate) => gate.listProjects())) {
    backlogs.push({ workspace, project: id, ...(await tenant.memory(id, (memory) => memory.backlog(retry))) });
  }
  return backlogs;
}
