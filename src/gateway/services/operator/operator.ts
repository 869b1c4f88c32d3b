import type { RebuildProgress } from "../../../../durable-objects/memory/rebuild.ts";
import type { Backlog } from "../../../../durable-objects/support/outbox.ts";
import { Tenant } from "../../../../durable-objects/tenant.ts";
import { OPERATOR } from "../../../core/accounts/audit.ts";
import { PRIVATE } from "../../../core/accounts/private.ts";
import { digest } from "../../../core/digest.ts";
import { Failure, unwrap } from "../../../core/failure.ts";
import { type LimitChanges, type LimitUsage, PERIODS } from "../../../core/limits.ts";
import type { Person, Scope, User } from "../../../core/principal.ts";
import type { ProjectRef } from "../../../core/projects/project.ts";
import { ensureMember, findUser, hasUsers, listWorkspaceIds, markVerified } from "../../../db/accounts.ts";
import { findKey } from "../../../db/api-keys.ts";
import { recordAudit } from "../../../db/audit.ts";
import { insertPasswordLink, PASSWORD_LINK_HOURS } from "../../../db/sign-in.ts";
import { readRoster } from "../../../db/teams.ts";
import { asTenant } from "../../../db/transaction.ts";
import { getGatewayOrigin } from "../../http/addresses.ts";
import type { Env, Incoming } from "../../http/env.ts";
import { issueKey, revokeEverything, revokeKey } from "../accounts/credentials.ts";
import { type AccountCaller, listWorkspaces } from "../accounts/teams.ts";
import { askGate } from "../auth/credentials.ts";
import { createSecret, readKeyWorkspace } from "../auth/seal.ts";
import { finishDeletions, TimeBudget } from "../deletion/deletion.ts";
import { requireOneProject } from "../projects/projects.ts";

// What the operator does to users and their keys.

export { listMemberships, listWorkspaceNames } from "../../../db/accounts.ts";
export { listKeys } from "../../../db/api-keys.ts";

interface NewUser {
  email: string;
  team?: string | undefined;
  scopes: Scope[];
  /** The operator confirms that an account which came by invitation or sign-up belongs to its address. */
  vouch: boolean;
}

type Reset = { email: string; vouch: boolean; sign_out_everything: boolean };

/** Makes whatever is missing of the user, the team and the membership, and issues a new key. */
export async function addUser(env: Env, wanted: NewUser): Promise<{ user: User; answer: object }> {
  const { email, team, scopes, vouch } = wanted;
  const existing = await findUser(env, email);
  const roster = team === undefined ? undefined : await readRoster(env, team);
  const joins = team !== undefined && !roster?.members.some(({ id }) => id === existing?.id);
  if (existing && vouch) await markVerified(env, existing.id);
  else if (existing && !existing.emailVerified && joins) {
    throw new Failure(
      "refused",
      `Nobody has verified that the account ${email} belongs to that address. If you know that it does, add --vouch. If not, run \`dejabug admin reset-password ${email}\` first.`,
    );
  }

  const { user, workspaceId } = await ensureMember(env, email, team);
  const key = await issueKey(env, { workspaceId, userId: user.id, scopes }, { actor: OPERATOR });
  // Any user can take a team's name, so the operator is shown whose team this is.
  const team_owners = roster?.members.filter(({ role }) => role === "owner").map((owner) => owner.email);
  const answer = { ...key, email, email_verified: user.emailVerified, workspace: team ?? PRIVATE, team_owners };
  return { user, answer };
}

/** `addUser` with a link to set a password, but only on a gateway that has nobody yet. */
export async function addFirstUser(c: Incoming, owner: NewUser): Promise<object | null> {
  if (await hasUsers(c.env)) return null;
  const { user, answer } = await addUser(c.env, owner);
  return { ...answer, password_url: await createPasswordLink(c, user) };
}

export async function resetPassword(c: Incoming, { email, vouch, sign_out_everything }: Reset): Promise<object> {
  const user = await findUser(c.env, email);
  if (!user) throw new Failure("not_found", `There is no user ${email}. \`dejabug admin add-user\` makes one.`);
  // Anybody could have made an unverified account, and must not still be in it when the address's owner arrives.
  const signedOut = sign_out_everything || !(user.emailVerified || vouch);
  if (signedOut) await revokeEverything(c.env, user.id, OPERATOR);
  await markVerified(c.env, user.id);
  const url = await createPasswordLink(c, user);
  return { email, signed_out_everything: signedOut, url, expires_in_hours: PASSWORD_LINK_HOURS };
}

/** The account with this address, for the operator to act on. */
export async function requireAccount(env: Env, email: string): Promise<AccountCaller> {
  const user = await findUser(env, email);
  if (user) return { env, user };
  throw new Failure("not_found", `There is no user ${email}. \`dejabug admin users\` lists them.`);
}

/** Gives the key's id. A key that works while Postgres is down must be revocable then too, so the gate is asked first. */
export async function revokeAnyKey(env: Env, keyOrId: string): Promise<string> {
  const workspaceId = readKeyWorkspace(env.DEJABUG_SECRET, keyOrId);
  const live = workspaceId && (await askGate(env, workspaceId, digest(keyOrId)));
  const key = live
    ? { id: live.credentialId, workspaceId: live.workspace.id, userId: live.user.id }
    : await findKey(env, keyOrId.startsWith("key_") ? keyOrId : digest(keyOrId));
  if (!key) throw new Failure("not_found", "There is no such key. `dejabug admin keys` lists them.");
  await revokeKey(env, key, OPERATOR);
  return key.id;
}

async function createPasswordLink(c: Incoming, user: Person): Promise<string> {
  const { secret, hash } = createSecret();
  await insertPasswordLink(c.env, user, hash);
  return `${getGatewayOrigin(c)}/password/${secret}`;
}

// What the operator does to workspaces. `name` is a team's slug, or for a private workspace, its user's address.

/** No workspace has this id, so its gate stays empty and it sees no row. */
const NO_WORKSPACE = "readiness";
/** Each is a subrequest, and Cloudflare allows a request 10,000. */
const OBJECTS_PER_PAGE = 500;

type ObjectBacklog = Backlog & { workspace: string; project: string | null };
type Backlogs = { backlogs: ObjectBacklog[]; next: string | undefined };

/** With no changes, it only reads. */
export async function changeLimits(env: Env, name: string, changes: LimitChanges): Promise<LimitUsage[]> {
  const workspaceId = await findWorkspaceId(env, name);
  const usage = await new Tenant(env, workspaceId).gate((gate) => gate.changeLimits(workspaceId, changes));
  const detail = PERIODS.flatMap((period) => (changes[period] ? [`${period} ${changes[period]}`] : [])).join(", ");
  if (detail) await recordAudit(env, { workspaceId, actor: OPERATOR, action: "limit_changed", subject: name, detail });
  return usage;
}

/** One step, to be repeated until done. Also ends any deletion that was cut off, or that restored storage has missed. */
export async function rebuildGate(env: Env, name: string): Promise<{ done: boolean; projects: ProjectRef[] }> {
  const workspaceId = await findWorkspaceId(env, name);
  const tenant = new Tenant(env, workspaceId);
  await tenant.gate((gate) => gate.rebuild(workspaceId));
  const done = await finishDeletions(env, workspaceId, { actor: OPERATOR, budget: new TimeBudget() });
  return { done, projects: await tenant.gate((gate) => gate.listProjects()) };
}

/** One step, to be repeated until done. */
export async function rebuildMemory(env: Env, name: string, projectId: string): Promise<RebuildProgress> {
  const workspaceId = await findWorkspaceId(env, name);
  const tenant = new Tenant(env, workspaceId);
  const { id } = requireOneProject(await tenant.gate((gate) => gate.findProjects(projectId)));
  return unwrap(await tenant.memory(id, (memory) => memory.rebuild(workspaceId, id)));
}

/** Throws unless both Postgres roles and a Durable Object answer. */
export async function checkReadiness(env: Env): Promise<{ has_users: boolean }> {
  const [has_users] = await Promise.all([
    hasUsers(env),
    asTenant(env, NO_WORKSPACE, () => []),
    new Tenant(env, NO_WORKSPACE).gate((gate) => gate.backlog(false)),
  ]);
  return { has_users };
}

/** The objects with events that Postgres lacks, in the workspaces whose ids follow `after`. `next` continues it. */
export async function listBacklogs(env: Env, { retry, after }: { retry: boolean; after: string }): Promise<Backlogs> {
  const backlogs: ObjectBacklog[] = [];
  let next: string | undefined;
  for (const workspace of (await listWorkspaceIds(env)).filter((id) => id > after).sort()) {
    const tenant = new Tenant(env, workspace);
    backlogs.push({ workspace, project: null, ...(await tenant.gate((gate) => gate.backlog(retry))) });
    for (const { id } of await tenant.gate((gate) => gate.listProjects())) {
      backlogs.push({ workspace, project: id, ...(await tenant.memory(id, (memory) => memory.backlog(retry))) });
    }
    if (backlogs.length < OBJECTS_PER_PAGE) continue;
    next = workspace;
    break;
  }
  return { backlogs: backlogs.filter(({ waiting, parked }) => waiting + parked > 0), next };
}

async function findWorkspaceId(env: Env, name: string): Promise<string> {
  const workspace = name.includes("@")
    ? (await listWorkspaces(await requireAccount(env, name))).find(({ kind }) => kind === "private")
    : await readRoster(env, name);
  if (workspace) return workspace.id;
  throw new Failure(
    "not_found",
    `There is no team ${name}. Name a team by its slug, or a private workspace by its user's address. \`dejabug admin users\` lists both.`,
  );
}
