import { isManager, manages } from "../../../core/accounts/roster.ts";
import { digest } from "../../../core/digest.ts";
import { Failure } from "../../../core/failure.ts";
import { newId } from "../../../core/ids.ts";
import type { Person } from "../../../core/principal.ts";
import { type Place, placesOf } from "../../../db/accounts.ts";
import {
  type CredentialRef,
  insertKey,
  type KeyCreator,
  type ListedKey,
  listKeys,
  listLiveKeys,
  type StoredKey,
} from "../../../db/api-keys.ts";
import { askGate } from "../../auth/authenticate.ts";
import type { Env } from "../../http/env.ts";
import { mintKey } from "../auth/api-key.ts";

const MAX_LIVE_KEYS = 500;

export async function issueKey(
  env: Env,
  details: Omit<StoredKey, "id" | "hash">,
  maker: KeyCreator,
): Promise<{ api_key: string; key_id: string }> {
  const key = mintKey(env.DEJABUG_SECRET, details.workspaceId);
  const stored = { ...details, id: newId("key"), hash: digest(key) };
  if (!(await insertKey(env, stored, maker))) {
    throw new Failure("forbidden", "The membership or the sign-in that this key was for has just ended.");
  }
  await askGate(env, stored.workspaceId, stored.hash);
  return { api_key: key, key_id: stored.id };
}

/** For a user, who unlike the operator can make only so many. */
export const issueOwnKey: typeof issueKey = async (env, details, maker) => {
  if ((await listLiveKeys(env, { userId: details.userId })).length >= MAX_LIVE_KEYS) {
    throw new Failure("refused", `One user can hold ${MAX_LIVE_KEYS} keys. Revoke some first.`);
  }
  return issueKey(env, details, maker);
};

/** The user's own, or in a workspace that they manage, everyone's. */
export function keysSeenBy(env: Env, user: Person, place: Place | undefined): Promise<ListedKey[]> {
  return listKeys(env, { userId: place && isManager(place.role) ? undefined : user.id, workspaceId: place?.id });
}

export async function mayRevoke(env: Env, user: Person, key: CredentialRef): Promise<boolean> {
  const roleOf = async (userId: string) => (await placesOf(env, userId)).find(({ id }) => id === key.workspaceId)?.role;
  if (key.userId === user.id) return true;
  const [mine, theirs] = [await roleOf(user.id), await roleOf(key.userId)];
  return mine !== undefined && theirs !== undefined && manages(mine, theirs);
}
