import { OPERATOR } from "../../../core/accounts/audit.ts";
import { PRIVATE } from "../../../core/accounts/private.ts";
import { digest } from "../../../core/digest.ts";
import { Failure } from "../../../core/failure.ts";
import type { Person, Scope, User } from "../../../core/principal.ts";
import { ensureMember, findUser, hasUsers, markVerified } from "../../../db/accounts.ts";
import { findKey } from "../../../db/api-keys.ts";
import { insertPasswordLink, PASSWORD_LINK_HOURS } from "../../../db/sign-in.ts";
import { readRoster } from "../../../db/teams.ts";
import { getGatewayOrigin } from "../../http/addresses.ts";
import type { Env, Incoming } from "../../http/env.ts";
import { issueKey } from "../accounts/credentials.ts";
import { revokeEverything, revokeKey } from "../accounts/revoke.ts";
import type { AccountCaller } from "../accounts/workspaces.ts";
import { readKeyWorkspace } from "../auth/api-key.ts";
import { askGate } from "../auth/credentials.ts";
import { createSecret } from "../auth/seal.ts";

// What the operator does to users and their keys.

export { listMemberships } from "../../../db/accounts.ts";
export { listKeys } from "../../../db/api-keys.ts";

interface NewUser {
  email: string;
  team?: string | undefined;
  scopes: Scope[];
  /** The operator confirms that an account which came by invitation or sign-up belongs to its address. */
  vouch: boolean;
}

/** Makes whatever is missing of the user, the team and the membership, and issues a new key. */
export async function addUser(
  env: Env,
  { email, team, scopes, vouch }: NewUser,
): Promise<{ user: User; answer: object }> {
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
  return {
    user,
    answer: { ...key, email, email_verified: user.emailVerified, workspace: team ?? PRIVATE, team_owners },
  };
}

/** `addUser` with a link to set a password, but only on a gateway that has nobody yet. */
export async function addFirstUser(c: Incoming, owner: NewUser): Promise<object | null> {
  if (await hasUsers(c.env)) return null;
  const { user, answer } = await addUser(c.env, owner);
  return { ...answer, password_url: await createPasswordLink(c, user) };
}

export async function resetPassword(
  c: Incoming,
  { email, vouch, sign_out_everything }: { email: string; vouch: boolean; sign_out_everything: boolean },
): Promise<object> {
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
