import { Tenant } from "../../../../durable-objects/tenant.ts";
import { Failure } from "../../../core/failure.ts";
import { type CredentialRef, listLiveKeys, markRevoked } from "../../../db/api-keys.ts";
import { listLiveGrants } from "../../../db/oauth.ts";
import { clearSignIns } from "../../../db/sign-in.ts";
import { deleteInvitationsBy } from "../../../db/teams.ts";
import type { Env } from "../../http/env.ts";

// The gate is told first. If Postgres then fails, the credential is stopped all the same, and still listed for a retry.

export async function revokeKey(env: Env, key: CredentialRef, actor: string): Promise<void> {
  await blockCredential(env, key, "This key was revoked.");
  await markRevoked(env, key, { actor }).catch((cause: unknown) => {
    throw new Failure(
      "unavailable",
      `${key.id} is stopped, but Postgres could not record that. Run this again when it is back.`,
      { cause },
    );
  });
}

/** Ends a grant's tokens, and the keys that `dejabug login` made under it. */
export async function revokeGrant(
  env: Env,
  grant: CredentialRef,
  by: { actor: string; detail?: string },
): Promise<void> {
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
  for (const grant of await listLiveGrants(env, userId)) await revokeGrant(env, grant, { actor });
  for (const key of await listLiveKeys(env, { userId })) await revokeKey(env, key, actor);
  await deleteInvitationsBy(env, userId);
}

async function blockCredential(env: Env, { id, workspaceId, userId }: CredentialRef, reason: string): Promise<void> {
  const tenant = new Tenant(env, workspaceId);
  await tenant.gate((gate) => gate.revoke(id));
  await tenant.hub(userId, (hub) => hub.disconnect(reason, id));
}
