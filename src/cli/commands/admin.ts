import * as z from "zod";
import { type Gateway, originOf } from "../../client/account.ts";
import { addUser as requestUser } from "../../client/admin.ts";
import { DEFAULT_DATA_DIR } from "../../client/defaults.ts";
import { callGateway } from "../../client/http.ts";
import { readInstance } from "../../host/instance.ts";
import { table } from "../terminal.ts";

interface Options {
  data?: string;
  json?: boolean;
}

const member = { email: z.string(), team: z.string().nullable() };
const Users = z.object({ users: z.array(z.object({ ...member, role: z.string() })) });
const Keys = z.object({
  keys: z.array(
    z.object({
      id: z.string(),
      ...member,
      scopes: z.array(z.string()),
      created_at: z.string(),
      revoked_at: z.string().nullable(),
    }),
  ),
});
const Backlogs = z.object({
  backlogs: z.array(
    z.object({ workspace: z.string(), project: z.string().nullable(), waiting: z.number(), parked: z.number() }),
  ),
});

export async function addUser(email: string, options: Options & { team?: string; scopes?: string }): Promise<void> {
  const scopes = options.scopes?.split(",").map((scope) => scope.trim());
  const key = await requestUser(await gatewayOf(options), { email, team: options.team, scopes });
  print(
    options,
    key,
    `A key for ${key.email} in the ${key.workspace} workspace (id ${key.key_id}). It is shown only now:\n${key.api_key}`,
  );
}

export async function users(options: Options): Promise<void> {
  const answer = await callGateway(await gatewayOf(options), "/admin/users", Users);
  print(
    options,
    answer,
    table(answer.users.map(({ email, team, role }) => ({ email, workspace: team ?? "private", role }))),
  );
}

export async function keys(options: Options): Promise<void> {
  const answer = await callGateway(await gatewayOf(options), "/admin/keys", Keys);
  const rows = answer.keys.map((key) => ({
    id: key.id,
    email: key.email,
    workspace: key.team ?? "private",
    scopes: key.scopes.join(","),
    created: key.created_at.slice(0, 10),
    revoked: key.revoked_at?.slice(0, 10) ?? "",
  }));
  print(options, answer, table(rows));
}

export async function revokeKey(key: string, options: Options): Promise<void> {
  const answer = await callGateway(await gatewayOf(options), "/admin/revoke-key", z.object({ revoked: z.string() }), {
    key,
  });
  print(options, answer, `${answer.revoked} is revoked. It stops working within 5 seconds.`);
}

export async function outbox(options: Options & { retry?: boolean }): Promise<void> {
  const answer = await callGateway(await gatewayOf(options), "/admin/outbox", Backlogs, { retry: options.retry });
  const rows = answer.backlogs.map((backlog) => ({ ...backlog, project: backlog.project ?? "" }));
  print(options, answer, rows.length > 0 ? table(rows) : "Postgres has every event.");
}

async function gatewayOf({ data }: Options): Promise<Gateway> {
  const { DEJABUG_API_BASE, DEJABUG_ADMIN_TOKEN } = process.env;
  if (!data && DEJABUG_API_BASE && DEJABUG_ADMIN_TOKEN)
    return { origin: originOf(DEJABUG_API_BASE), token: DEJABUG_ADMIN_TOKEN };
  const { url, adminToken } = await readInstance(data || DEFAULT_DATA_DIR);
  return { origin: url, token: adminToken, direct: true };
}

function print({ json }: Options, answer: object, prose: string): void {
  console.log(json ? JSON.stringify(answer) : prose);
}
