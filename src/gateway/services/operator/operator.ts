import { setAllowance } from "../../../../durable-objects/gate/allowances.ts";
import type { RebuildProgress } from "../../../../durable-objects/memory/rebuild.ts";
import type { Backlog } from "../../../../durable-objects/support/outbox.ts";
import { Tenant } from "../../../../durable-objects/tenant.ts";
import { OPERATOR } from "../../../core/accounts/audit.ts";
import { PRIVATE } from "../../../core/accounts/private.ts";
import { digest } from "../../../core/digest.ts";
import { FULL_DISK_BYTES, requireDiskRoom } from "../../../core/disk.ts";
import { Failure, unwrap } from "../../../core/failure.ts";
import { LIMIT_NAMES, type LimitChanges, type LimitUsage, type StorageUsage } from "../../../core/limits.ts";
import type { Scope, User } from "../../../core/principal.ts";
import type { ProjectRef } from "../../../core/projects/project.ts";
import {
  addMember,
  ensureMember,
  findUser,
  findUsers,
  hasUsers,
  listUserWorkspaces,
  listWorkspaceIds,
  markVerified,
} from "../../../db/accounts.ts";
import { findKey } from "../../../db/api-keys.ts";
import { recordAudit } from "../../../db/audit.ts";
import { checkDatabaseDisk } from "../../../db/storage.ts";
import { readRoster } from "../../../db/teams.ts";
import { asTenant } from "../../../db/transaction.ts";
import type { Env, Incoming } from "../../http/env.ts";
import { issueKey, revokeEverything, revokeKey } from "../accounts/credentials.ts";
import { type AccountCaller, listWorkspaces } from "../accounts/teams.ts";
import { askGate } from "../auth/credentials.ts";
import { readKeyWorkspace } from "../auth/seal.ts";
import { finishDeletions, TimeBudget } from "../deletion/deletion.ts";
import { requireOneProject } from "../projects/projects.ts";
import { createPasswordLink } from "../sign-in/password-links.ts";

// What the operator does to users and their keys. Accounts can share an address, so `email` may also be an account's id.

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
  const roster = team === undefined ? undefined : await readRoster(env, team);
  const accounts = await findUsers(env, email);
  const teammate = roster?.members.find((member) => member.email === (accounts[0]?.email ?? email));

  // An unverified account may be anybody's. Unless it is named, vouched for or in the team, the address gets a new one.
  const isNamed = !email.includes("@") || accounts[0]?.emailVerified || (vouch && accounts.length > 0);
  const existing = isNamed ? await chooseAccount(env, email, accounts) : teammate && (await findUser(env, teammate.id));
  if (teammate && teammate.id !== existing?.id) {
    throw new Failure(
      "refused",
      `Another account with that address, ${teammate.id}, is in ${team}. Name it by that id, or have it removed from the team.`,
    );
  }

  const { user, workspaceId } = existing
    ? await addMember(env, vouch ? await vouchFor(env, existing) : existing, team)
    : await ensureMember(env, email, team);
  const key = await issueKey(env, { workspaceId, userId: user.id, scopes }, { actor: OPERATOR });
  // Any user can take a team's name, so the operator is shown whose team this is.
  const team_owners = roster?.members.filter(({ role }) => role === "owner").map((owner) => owner.email);
  const unverified_accounts = existing ? [] : accounts.map(({ id }) => id);
  const account = { email: user.email, email_verified: user.emailVerified, unverified_accounts };
  const answer = { ...key, ...account, workspace: team ?? PRIVATE, team_owners };
  return { user, answer };
}

/** `addUser` with a link to set a password, but only on a gateway that has nobody yet. */
export async function addFirstUser(c: Incoming, owner: NewUser): Promise<object | null> {
  if (await hasUsers(c.env)) return null;
  const { user, answer } = await addUser(c.env, owner);
  return { ...answer, password_url: (await createPasswordLink(c, user, { kind: "operator" })).url };
}

export async function resetPassword(c: Incoming, { email, vouch, sign_out_everything }: Reset): Promise<object> {
  const found = await chooseAccount(c.env, email, await findUsers(c.env, email));
  const user = vouch ? await vouchFor(c.env, found) : found;
  if (sign_out_everything) await revokeEverything(c.env, user.id, OPERATOR);
  // Only the address's owner knows whether they made an unverified account, so the link's page asks them.
  const isClaim = !(await findUsers(c.env, user.email)).some((each) => each.emailVerified);
  const link = await createPasswordLink(c, user, { kind: isClaim ? "claim" : "operator" });
  return { ...link, signed_out_everything: sign_out_everything, asks_whose_account: isClaim };
}

/** The account with this address or id, for the operator to act on. */
export async function requireAccount(env: Env, name: string): Promise<AccountCaller> {
  return { env, user: await chooseAccount(env, name, await findUsers(env, name)) };
}

/** Of the accounts that `name` found: the verified one, or the only one. */
async function chooseAccount(env: Env, name: string, accounts: User[]): Promise<User> {
  const [first, second] = accounts;
  if (!first) {
    throw new Failure(
      "not_found",
      `There is no user ${name}. \`dejabug admin users\` lists them, and \`dejabug admin add-user\` makes one.`,
    );
  }
  if (first.emailVerified || !second) return first;
  const describe = async ({ id }: User): Promise<string> =>
    `${id} (${(await listUserWorkspaces(env, id)).map((workspace) => workspace.name).join(", ")})`;
  const choices = (await Promise.all(accounts.map(describe))).join(", ");
  throw new Failure(
    "refused",
    `Several accounts have the address ${name}, and none is verified. Name one by its id: ${choices}.`,
  );
}

async function vouchFor(env: Env, user: User): Promise<User> {
  if (await markVerified(env, user.id)) return { ...user, emailVerified: true };
  throw new Failure("refused", `Another account is verified as ${user.email}. \`dejabug admin users\` lists both.`);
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

// What the operator does to workspaces. `name` is a team's slug, or for a private workspace, its user's address or id.

/** No workspace has this id, so its gate stays empty and it sees no row. */
const NO_WORKSPACE = "readiness";
/** Each is a subrequest, and Cloudflare allows a request 10,000. */
const OBJECTS_PER_PAGE = 500;

type ObjectBacklog = Backlog & { workspace: string; project: string | null };
type Limits = { limits: LimitUsage[]; storage: StorageUsage };
type Backlogs = { backlogs: ObjectBacklog[]; next: string | undefined };

/** With no changes, it only reads. */
export async function changeLimits(env: Env, name: string, changes: LimitChanges): Promise<Limits> {
  const workspaceId = await findWorkspaceId(env, name);
  const tenant = new Tenant(env, workspaceId);
  const limits = await tenant.gate((gate) => gate.changeLimits(workspaceId, changes));
  setAllowance(workspaceId, 0);
  const detail = LIMIT_NAMES.flatMap((limit) => (changes[limit] ? [`${limit} ${changes[limit]}`] : [])).join(", ");
  if (detail) await recordAudit(env, { workspaceId, actor: OPERATOR, action: "limit_changed", subject: name, detail });
  return { limits, storage: await tenant.gate((gate) => gate.readStorage(workspaceId)) };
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

/** Throws unless both Postgres roles and a Durable Object answer, and each disk has room. */
export async function checkReadiness(env: Env): Promise<{ has_users: boolean }> {
  await requireDiskRoom(env, FULL_DISK_BYTES);
  const [has_users] = await Promise.all([
    hasUsers(env),
    checkDatabaseDisk(env),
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
  const workspace =
    name.includes("@") || (name.startsWith("usr_") && (await findUser(env, name)))
      ? (await listWorkspaces(await requireAccount(env, name))).find(({ kind }) => kind === "private")
      : await readRoster(env, name);
  if (workspace) return workspace.id;
  throw new Failure(
    "not_found",
    `There is no team ${name}. Name a team by its slug, or a private workspace by its user's address. \`dejabug admin users\` lists both.`,
  );
}
