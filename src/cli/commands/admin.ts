import * as z from "zod";
import { changeLimits, type NewUser, addUser as requestUser } from "../../client/admin.ts";
import { DEFAULT_DATA_DIR } from "../../client/config-path.ts";
import { type Gateway, parseGatewayOrigin } from "../../client/gateway.ts";
import { callGateway } from "../../client/http.ts";
import { AccountDeletion } from "../../core/accounts/deletion.ts";
import { Failure } from "../../core/failure.ts";
import { formatSize, type LimitChanges, type StorageUsage } from "../../core/limits.ts";
import { PRIVATE } from "../../core/principal.ts";
import { ProjectRef } from "../../core/projects/project.ts";
import { formatCount } from "../../core/text/counted.ts";
import { readInstance } from "../../host/instance.ts";
import { type Confirmable, DeletionStep, deleteAccount } from "../deleting.ts";
import { PACKAGE_ROOT, requireFullPackage } from "../installation.ts";
import { type Format, formatTable, oneLine, print } from "../terminal.ts";
import { formatKeyTable, KeyList } from "./credentials.ts";

interface Options extends Format {
  data?: string;
}

type ResetOptions = Options & { signOutEverything?: boolean; vouch?: boolean };

const Users = z.object({
  users: z.array(
    z.object({
      id: z.string(),
      email: z.string(),
      email_verified: z.boolean(),
      team: z.string().nullable(),
      role: z.string(),
    }),
  ),
});
const Reset = z.object({
  email: z.string(),
  signed_out_everything: z.boolean(),
  asks_whose_account: z.boolean(),
  url: z.string(),
  expires_in_hours: z.number(),
});
const Backlog = z.object({
  workspace: z.string(),
  project: z.string().nullable(),
  waiting: z.number(),
  parked: z.number(),
  lag_ms: z.number(),
});
const Backlogs = z.object({ backlogs: z.array(Backlog), next: z.string().optional() });

const Workspaces = z.object({ workspaces: z.array(z.string()) });
const GateStep = z.object({ done: z.boolean(), projects: z.array(ProjectRef) });
const MemoryStep = z.object({ done: z.boolean(), events: z.number(), total: z.number() });

interface RebuildResult {
  rebuilt: { workspace: string; project: string; events: number }[];
  refused: { workspace: string; project: string | null; reason: string }[];
}

export async function addUser(email: string, options: Options & Omit<NewUser, "email">): Promise<void> {
  const { team, scopes, vouch } = options;
  const key = await requestUser(await findGateway(options), { email, team, scopes, vouch });
  if (!key.email_verified) {
    const remedy = `If in doubt, run \`dejabug admin reset-password ${key.email}\`.`;
    console.error(`Nobody has verified that the account ${key.email} belongs to that address. ${remedy}`);
  }
  if (key.unverified_accounts.length > 0) {
    const others = `Unverified accounts with that address are left as they are: ${key.unverified_accounts.join(", ")}.`;
    const remedy = `If one is theirs, run \`dejabug admin delete-user ${key.email}\`, and add it by its id with --vouch.`;
    console.error(`This is a new account for ${key.email}. ${others} ${remedy}`);
  }
  const whose = key.team_owners ? `, owned by ${key.team_owners.join(", ")}` : "";
  const terms = `A key for ${key.email} in the ${key.workspace} workspace${whose} (id ${key.key_id}).`;
  print(options, key, `${terms} It is shown only now:\n${key.api_key}`);
}

export async function users(options: Options): Promise<void> {
  const answer = await callAdmin(options, "/users", Users);
  const rows = answer.users.map(({ id, email, email_verified, team, role }) => ({
    email,
    workspace: team ?? PRIVATE,
    role,
    verified: email_verified ? "yes" : "no",
    id,
  }));
  print(options, answer, formatTable(rows));
}

export async function keys(options: Options): Promise<void> {
  const answer = await callAdmin(options, "/keys", KeyList);
  print(options, answer, formatKeyTable(answer));
}

export async function resetPassword(email: string, options: ResetOptions): Promise<void> {
  const request = { email, vouch: options.vouch, sign_out_everything: options.signOutEverything };
  const answer = await callAdmin(options, "/reset-password", Reset, request);
  const terms = `${answer.email} can set a password at this link. It works once, for ${answer.expires_in_hours} hours:`;
  const effect = answer.signed_out_everything
    ? "Every sign-in, client, key and invitation of theirs has ended."
    : "Their keys and clients keep working. To end those too, add --sign-out-everything.";
  const question =
    "Nobody has verified this account, so the page asks whether they made it, and if not starts a new one.\n";
  print(options, answer, `${effect}\n${answer.asks_whose_account ? question : ""}${terms}\n${answer.url}`);
}

export async function revokeKey(key: string, options: Options): Promise<void> {
  const answer = await callAdmin(options, "/revoke-key", z.object({ revoked: z.string() }), { key });
  print(options, answer, `${answer.revoked} is revoked. It stops working within 5 seconds.`);
}

export async function limit(workspace: string, options: Options & LimitChanges): Promise<void> {
  const { daily, monthly, storage } = options;
  const answer = await changeLimits(await findGateway(options), workspace, { daily, monthly, storage });
  const rows = answer.limits.map(({ period, limit, is_default, used, running, resets_at: resets }) => {
    const shown = is_default ? `${limit} (default)` : limit;
    return { period, limit: shown, used, running, resets };
  });
  print(options, answer, `${formatTable(rows)}\n${describeStorage(answer.storage)}`);
}

function describeStorage({ limit, is_default, used_bytes, other_teams_bytes: others }: StorageUsage): string {
  const shared = others > 0 ? ` Other teams that the same user made share it, and hold ${formatSize(others)}.` : "";
  return `Storage: ${formatSize(used_bytes)} used. The limit is ${limit}${is_default ? " (default)" : ""}.${shared}`;
}

export async function outbox(options: Options & { retry?: boolean }): Promise<void> {
  const gateway = await findGateway(options);
  const backlogs: z.infer<typeof Backlog>[] = [];
  let after: string | undefined;
  do {
    const page = await callGateway(gateway, "/admin/outbox", Backlogs, { retry: options.retry, after });
    backlogs.push(...page.backlogs);
    after = page.next;
  } while (after);
  const rows = backlogs.map((backlog) => ({ ...backlog, project: backlog.project ?? "" }));
  print(options, { backlogs }, rows.length > 0 ? formatTable(rows) : "Postgres has every event.");
}

export async function deleteUser(email: string, options: Options & Confirmable): Promise<void> {
  const gateway = await findGateway(options);
  const plan = await callGateway(gateway, `/admin/user-deletion?${new URLSearchParams({ email })}`, AccountDeletion);
  await deleteAccount(plan, options, () => callGateway(gateway, "/admin/user-deletion", DeletionStep, { email }));
}

/** Rebuilds each object that it can, and says why it left any other as it was. */
export async function rebuild(options: Options & { workspace?: string[] }): Promise<void> {
  const gateway = await findGateway(options);
  const workspaces = options.workspace ?? (await callGateway(gateway, "/admin/workspaces", Workspaces)).workspaces;
  const outcome: RebuildResult = { rebuilt: [], refused: [] };
  const recordRefusal = (workspace: string, project: string | null) => (error: unknown) => {
    if (!(error instanceof Failure)) throw error;
    outcome.refused.push({ workspace, project, reason: error.message });
    console.error(oneLine(`${project ? `${workspace}, ${project}` : workspace} was not rebuilt. ${error.message}`));
    return undefined;
  };

  for (const workspace of workspaces) {
    for (const project of (await rebuildGate(gateway, workspace).catch(recordRefusal(workspace, null))) ?? []) {
      const events = await rebuildMemory(gateway, workspace, project).catch(recordRefusal(workspace, project.name));
      if (events !== undefined) outcome.rebuilt.push({ workspace, project: project.name, events });
    }
  }

  const { rebuilt, refused } = outcome;
  const gates = workspaces.length - refused.filter(({ project }) => project === null).length;
  const events = rebuilt.reduce((sum, each) => sum + each.events, 0);
  const summary = `Rebuilt ${formatCount(gates, "workspace")} and ${formatCount(rebuilt.length, "project")}, from ${formatCount(events, "event")}.`;
  print(options, outcome, summary);
  if (refused.length > 0) process.exitCode = 1;
}

async function rebuildGate(gateway: Gateway, workspace: string): Promise<ProjectRef[]> {
  for (;;) {
    const { done, projects } = await callGateway(gateway, "/admin/rebuild/gate", GateStep, { workspace });
    if (done) return projects;
    console.error(oneLine(`${workspace}: finishing a deletion`));
  }
}

async function rebuildMemory(gateway: Gateway, workspace: string, { id, name }: ProjectRef): Promise<number> {
  for (;;) {
    const step = await callGateway(gateway, "/admin/rebuild/memory", MemoryStep, { workspace, project: id });
    console.error(oneLine(`${workspace}, ${name}: ${step.events} of ${formatCount(step.total, "event")}`));
    if (step.done) return step.events;
  }
}

export async function migrate(): Promise<void> {
  requireFullPackage("admin migrate");
  const url = process.env.DATABASE_URL;
  const remedy = "Set DATABASE_URL to the database to migrate. `dejabug gateway` migrates its own.";
  if (!url) throw new Failure("invalid_argument", remedy);
  const { migrateServer } = await import("../../host/database/migrate.ts");
  await migrateServer(url, PACKAGE_ROOT);
  console.log("The database is up to date.");
}

async function callAdmin<T>(options: Options, path: string, schema: z.ZodType<T>, body?: object): Promise<T> {
  return callGateway(await findGateway(options), `/admin${path}`, schema, body);
}

async function findGateway({ data }: Options): Promise<Gateway> {
  const { DEJABUG_API_BASE, DEJABUG_ADMIN_TOKEN } = process.env;
  if (!data && DEJABUG_API_BASE && DEJABUG_ADMIN_TOKEN)
    return { origin: parseGatewayOrigin(DEJABUG_API_BASE), token: DEJABUG_ADMIN_TOKEN };
  const { url, adminToken } = await readInstance(data || DEFAULT_DATA_DIR);
  return { origin: url, token: adminToken, direct: true };
}
