import { Tenant } from "../../../../durable-objects/tenant.ts";
import { isManager, manages } from "../../../core/accounts/roster.ts";
import { digest } from "../../../core/digest.ts";
import { Failure } from "../../../core/failure.ts";
import { newId } from "../../../core/ids.ts";
import type { Person, User } from "../../../core/principal.ts";
import { listUserWorkspaces } from "../../../db/accounts.ts";
import {
  type CredentialRef,
  findKey,
  insertKey,
  type KeyCreator,
  type ListedKey,
  listKeys,
  listLiveKeys,
  markRevoked,
  type StoredKey,
} from "../../../db/api-keys.ts";
import { findGrant, type ListedGrant, listLiveGrants } from "../../../db/oauth.ts";
import { clearSignIns } from "../../../db/sign-in.ts";
import { deleteInvitationsBy } from "../../../db/teams.ts";
import type { Env } from "../../http/env.ts";
import { askGate } from "../auth/credentials.ts";
import { mintKey } from "../auth/seal.ts";
import type { Caller } from "../caller.ts";
import type { AccountCaller } from "./teams.ts";

// A user's keys, and the OAuth clients that they have allowed.

export type { ListedGrant, ListedKey };

export const MAX_LIVE_KEYS = 500;

type Revoker = { actor: string; detail?: string };
type NewKey = Omit<StoredKey, "id" | "hash">;

interface IssuedKey {
  api_key: string;
  key_id: string;
}

/** The operator calls this directly, and so has no limit on keys. */
export async function issueKey(env: Env, details: NewKey, creator: KeyCreator): Promise<IssuedKey> {
  const key = mintKey(env.DEJABUG_SECRET, details.workspaceId);
  const stored = { ...details, id: newId("key"), hash: digest(key) };
  if (!(await insertKey(env, stored, creator))) {
    throw new Failure("forbidden", "The membership or the sign-in that this key was for has just ended.");
  }
  await askGate(env, stored.workspaceId, stored.hash);
  return { api_key: key, key_id: stored.id };
}

/** A key for the caller in their workspace. `signIn` must still hold when it is stored. */
export async function createKey(
  { env, user, workspace }: Caller,
  details: Pick<StoredKey, "name" | "scopes" | "expiresAt" | "grantId">,
  signIn: { grantId: string } | { signedIn: User },
): Promise<IssuedKey> {
  if ((await listLiveKeys(env, { userId: user.id })).length >= MAX_LIVE_KEYS) {
    throw new Failure("refused", `One user can hold ${MAX_LIVE_KEYS} keys. Revoke some first.`);
  }
  return issueKey(env, { ...details, workspaceId: workspace.id, userId: user.id }, { actor: user.email, ...signIn });
}

/** In all of the user's workspaces, unless one is named. */
export function listOwnKeys({ env, user }: AccountCaller, workspaceId?: string): Promise<ListedKey[]> {
  return listKeys(env, { userId: user.id, workspaceId });
}

/** Everyone's for an owner or admin. Otherwise the caller's own. */
export function listWorkspaceKeys({ env, user, workspace, role }: Caller): Promise<ListedKey[]> {
  return listKeys(env, { userId: isManager(role) ? undefined : user.id, workspaceId: workspace.id });
}

export function isLiveKey({ revoked_at, expires_at }: ListedKey): boolean {
  return !revoked_at && (!expires_at || expires_at.getTime() > Date.now());
}

/** False when there is no such key, it is not in the named workspace, or the user may not revoke it. */
export async function revokeKeyById({ env, user }: AccountCaller, id: string, workspaceId?: string): Promise<boolean> {
  const key = await findKey(env, id);
  if (!key || (workspaceId && key.workspaceId !== workspaceId) || !(await mayRevoke(env, user, key))) return false;
  await revokeKey(env, key, user.email);
  return true;
}

/** In all of the user's workspaces, unless one is named. */
export async function listClients({ env, user }: AccountCaller, workspaceId?: string): Promise<ListedGrant[]> {
  return (await listLiveGrants(env, { userId: user.id, workspaceId })).filter(({ isConnected }) => isConnected);
}

/** The caller's own, and those of the members whom they manage. */
export async function listWorkspaceClients({ env, user, workspace, role }: Caller): Promise<ListedGrant[]> {
  const grants = await listLiveGrants(env, { workspaceId: workspace.id });
  return grants.filter((grant) => grant.isConnected && (grant.userId === user.id || manages(role, grant.role)));
}

/** Gives the client's name. Undefined when it is not connected, or not in the named workspace, or the user may not end it. */
export async function disconnectClient(
  { env, user }: AccountCaller,
  id: string,
  workspaceId?: string,
): Promise<{ client: string } | undefined> {
  const grant = await findGrant(env, { id });
  const isFound = grant && !grant.revokedAt && (!workspaceId || grant.workspaceId === workspaceId);
  if (!isFound || !(await mayRevoke(env, user, grant))) return undefined;
  await revokeGrant(env, grant, { actor: user.email });
  return { client: grant.clientName };
}

async function mayRevoke(env: Env, user: Person, key: CredentialRef): Promise<boolean> {
  const findRole = async (userId: string) =>
    (await listUserWorkspaces(env, userId)).find(({ id }) => id === key.workspaceId)?.role;
  if (key.userId === user.id) return true;
  const [mine, theirs] = [await findRole(user.id), await findRole(key.userId)];
  return mine !== undefined && theirs !== undefined && manages(mine, theirs);
}

// Revoking tells the gate first. If Postgres then fails, the credential is stopped anyway, and listed for a retry.

export async function revokeKey(env: Env, key: CredentialRef, actor: string): Promise<void> {
  await blockCredential(env, key, "This key was revoked.");
  await markRevoked(env, key, { actor }).catch((cause: unknown) => {
    const message = `${key.id} is stopped, but Postgres could not record that. Run this again when it is back.`;
    throw new Failure("unavailable", message, { cause });
  });
}

/** Ends a grant's tokens, and the keys that `dejabug login` made under it. */
export async function revokeGrant(env: Env, grant: CredentialRef, by: Revoker): Promise<void> {
  const revokeItsKeys = async (): Promise<void> => {
    for (const key of await listLiveKeys(env, { grantId: grant.id })) await revokeKey(env, key, by.actor);
  };
  await blockCredential(env, grant, "This sign-in was revoked.");
  await revokeItsKeys();
  await markRevoked(env, grant, by);
  // Again, for a key that was made meanwhile. Now that the grant is revoked in Postgres, no more can be made.
  await revokeItsKeys();
}

/** For an account that may be in the wrong hands. */
export async function revokeEverything(env: Env, userId: string, actor: string): Promise<void> {
  await clearSignIns(env, userId);
  for (const grant of await listLiveGrants(env, { userId })) await revokeGrant(env, grant, { actor });
  for (const key of await listLiveKeys(env, { userId })) await revokeKey(env, key, actor);
  await deleteInvitationsBy(env, userId);
}

async function blockCredential(env: Env, { id, workspaceId, userId }: CredentialRef, reason: string): Promise<void> {
  const tenant = new Tenant(env, workspaceId);
  await tenant.gate((gate) => gate.revoke(id));
  await tenant.hub(userId, (hub) => hub.disconnect(reason, id));
}
