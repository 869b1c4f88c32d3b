import { Tenant } from "../../../../durable-objects/tenant.ts";
import { checkManages, checkRemoval, checkRoleChange, type TeamMember } from "../../../core/accounts/roster.ts";
import { digest } from "../../../core/digest.ts";
import { Failure, unwrap } from "../../../core/failure.ts";
import { ACCOUNT_SCOPE, type Person, type Role, roleAllows, type UserWorkspace } from "../../../core/principal.ts";
import { listUserWorkspaces } from "../../../db/accounts.ts";
import {
  changeRoster,
  findInvitation,
  insertTeam,
  type OpenInvitation,
  type Roster,
  type RosterChange,
  readRoster,
} from "../../../db/teams.ts";
import type { Env } from "../../http/env.ts";
import { createSecret } from "../auth/seal.ts";
import { type Caller, requireScope, tenantFor } from "../caller.ts";

export { INVITATION_DAYS, type Invitation } from "../../../db/teams.ts";

export type { OpenInvitation };

export const MAX_TEAMS_OWNED = 50;
export const MAX_TEAMS_JOINED = 500;
export const MAX_OPEN_INVITATIONS = 500;
const ATTEMPTS = 8;

/** The caller of an operation on a user's account, which belongs to no one workspace. */
export type AccountCaller = Pick<Caller, "env" | "user">;

/** The private workspace first, then teams by name. */
export function listWorkspaces({ env, user }: AccountCaller): Promise<UserWorkspace[]> {
  return listUserWorkspaces(env, user.id);
}

/** The caller in another of their workspaces. Only for `dejabug login`, whose token covers the whole account. */
export async function switchWorkspace(caller: Caller, name: string): Promise<Caller> {
  requireScope(caller, ACCOUNT_SCOPE, "Choosing a workspace");
  const found = (await listWorkspaces(caller)).find((each) => each.name === name);
  if (!found) throw noSuchTeam(name);
  const { role, ...workspace } = found;
  return { ...caller, workspace, role, scopes: caller.scopes.filter((scope) => roleAllows(role, scope)) };
}

/**
 * Restores the workspace's gate from Postgres if it has lost its storage. Checking a key or a token does that too, but
 * a browser has neither.
 */
export async function recoverGate(caller: Caller): Promise<void> {
  unwrap(await tenantFor(caller).gate((gate) => gate.recover(caller.workspace.id)));
}

export async function createTeam(caller: AccountCaller, slug: string): Promise<void> {
  const owned = (await listWorkspaces(caller)).filter(({ kind, role }) => kind === "team" && role === "owner");
  if (owned.length >= MAX_TEAMS_OWNED) throw new Failure("refused", `One user can own ${MAX_TEAMS_OWNED} teams.`);
  const isCreated = await insertTeam(caller.env, slug, caller.user);
  if (!isCreated) throw new Failure("refused", `The name ${slug} is taken. Pick another.`);
}

/** A team, and the user as a member of it. Somebody else's team looks like a missing one. */
export async function readTeam(caller: AccountCaller, slug: string): Promise<{ roster: Roster; self: TeamMember }> {
  const roster = await requireRoster(caller.env, slug);
  return { roster, self: requireSelf(roster, caller.user) };
}

/** Everyone in the caller's workspace. Throws if the caller has just left it. */
export async function listMembers(caller: Caller): Promise<Person[]> {
  const { kind, name } = caller.workspace;
  return kind === "team" ? (await readTeam(caller, name)).roster.members : [caller.user];
}

/** Returns the secret for the link. Inviting an address again replaces its link. */
export async function inviteMember(caller: AccountCaller, slug: string, email: string, role: Role): Promise<string> {
  const { secret, hash } = createSecret();
  await changeTeam(caller, slug, (roster) => {
    const self = requireSelf(roster, caller.user);
    checkManages(self, role);
    checkManages(self, roster.invitations.find((open) => open.email === email)?.role ?? role);
    if (roster.members.some((member) => member.email === email)) {
      throw new Failure("refused", `${email} is in ${slug} already. \`dejabug team role\` changes a role.`);
    }
    if (roster.invitations.length >= MAX_OPEN_INVITATIONS) {
      throw new Failure("refused", `A team can have ${MAX_OPEN_INVITATIONS} open invitations. Cancel some first.`);
    }
    return { type: "invite", email, role, hash };
  });
  return secret;
}

/** The open invitation whose link holds this secret. */
export function findInvitationBySecret(env: Env, secret: string): Promise<OpenInvitation | undefined> {
  return findInvitation(env, { hash: digest(secret) });
}

export async function acceptInvitation(caller: AccountCaller, slug: string, secret: string): Promise<void> {
  const hash = digest(secret);
  if ((await listWorkspaces(caller)).filter(({ kind }) => kind === "team").length >= MAX_TEAMS_JOINED) {
    throw new Failure("refused", `One user can join ${MAX_TEAMS_JOINED} teams. Leave one first.`);
  }
  return changeTeam(caller, slug, ({ invitations, members }) => {
    // A team names its members and authors by address.
    if (members.some(({ id, email }) => email === caller.user.email && id !== caller.user.id)) {
      throw new Failure("refused", `Another account with the address ${caller.user.email} is in ${slug} already.`);
    }
    const invitation = invitations.find((open) => open.hash === hash && open.email === caller.user.email);
    if (!invitation) throw new Failure("not_found", "This invitation has been used or withdrawn. Ask for a new one.");
    return { type: "accept", role: invitation.role };
  });
}

export function setRole(caller: AccountCaller, slug: string, email: string, role: Role): Promise<void> {
  return changeTeam(caller, slug, (roster) => {
    const [self, member] = [requireSelf(roster, caller.user), requireMember(roster, email)];
    checkRoleChange(roster.members, self, member, role);
    return { type: "set_role", member, role };
  });
}

/** Removes a member, or cancels an invitation. With the user's own address, it leaves. */
export function removeMember(caller: AccountCaller, slug: string, email: string): Promise<void> {
  return changeTeam(caller, slug, (roster) => {
    const self = requireSelf(roster, caller.user);
    const invitation = roster.invitations.find((open) => open.email === email);
    if (invitation && !roster.members.some((member) => member.email === email)) {
      checkManages(self, invitation.role);
      return { type: "cancel", email };
    }
    const member = requireMember(roster, email);
    checkRemoval(roster.members, self, member);
    return { type: "remove", member };
  });
}

/** Unlike `removeMember`, it leaves alone somebody who has accepted meanwhile. */
export function withdrawInvitation(caller: AccountCaller, slug: string, email: string): Promise<void> {
  return changeTeam(caller, slug, (roster) => {
    const self = requireSelf(roster, caller.user);
    const invitation = roster.invitations.find((open) => open.email === email);
    if (!invitation) throw new Failure("not_found", `${email} has no open invitation. It may have been accepted.`);
    checkManages(self, invitation.role);
    return { type: "cancel", email };
  });
}

/** Decides on the roster as it is, and again if it changed meanwhile. So two owners cannot both leave at once. */
async function changeTeam(
  { env, user }: AccountCaller,
  slug: string,
  decide: (roster: Roster) => RosterChange,
): Promise<void> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const roster = await requireRoster(env, slug);
    if (await applyChange(env, roster, user, decide(roster))) return;
    await scheduler.wait(Math.random() * 20 * 2 ** attempt);
  }
  throw new Failure("unavailable", "The team is being changed by several people at once. Try again.");
}

async function applyChange(env: Env, roster: Roster, user: Person, decided: RosterChange): Promise<boolean> {
  if (!("member" in decided)) return changeRoster(env, roster, user, decided);

  const tenant = new Tenant(env, roster.id);
  const { id } = decided.member;
  await tenant.gate((gate) => gate.suspendCaching(id));
  const done = await changeRoster(env, roster, user, decided).catch(async (error: unknown) => {
    // It may have been committed all the same. A relay that reconnects is authenticated again.
    await tenant.hub(id, (hub) => hub.redial());
    throw error;
  });
  if (done && decided.type === "remove") {
    await tenant.hub(id, (hub) => hub.disconnect("You are no longer in this team."));
  } else if (done && decided.type === "set_role" && !roleAllows(decided.role, "relay")) {
    await tenant.hub(id, (hub) => hub.disconnect("You are now a viewer of this team, and a viewer runs no relay."));
  }
  return done;
}

async function requireRoster(env: Env, slug: string): Promise<Roster> {
  const roster = await readRoster(env, slug);
  if (!roster) throw noSuchTeam(slug);
  return roster;
}

function requireSelf({ members, slug }: Roster, user: Person): TeamMember {
  const self = members.find(({ id }) => id === user.id);
  if (!self) throw noSuchTeam(slug);
  return self;
}

function requireMember({ members, slug }: Roster, email: string): TeamMember {
  const member = members.find((each) => each.email === email);
  if (!member) throw new Failure("not_found", `${email} is not in ${slug}. \`dejabug team members\` lists who is.`);
  return member;
}

function noSuchTeam(slug: string): Failure {
  return new Failure("not_found", `You are in no team called ${slug}. \`dejabug workspace list\` shows yours.`);
}
