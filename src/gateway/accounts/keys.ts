import { digest } from "../../core/digest.ts";
import { Failure } from "../../core/failure.ts";
import { newId } from "../../core/ids.ts";
import { insertKey, type Maker, type StoredKey } from "../../db/api-keys.ts";
import { mintKey } from "../auth/api-key.ts";
import { askGate } from "../auth/authenticate.ts";
import type { Env } from "../env.ts";

export async function issueKey(
  env: Env,
  details: Omit<StoredKey, "id" | "hash">,
  maker: Maker,
): Promise<{ api_key: string; key_id: string }> {
  const key = mintKey(env.DEJABUG_SECRET, details.workspaceId);
  const stored = { ...details, id: newId("key"), hash: digest(key) };
  if (!(await insertKey(env, stored, maker))) {
    throw new Failure("forbidden", "The membership or the sign-in that this key was for has just ended.");
  }
  await askGate(env, stored.workspaceId, stored.hash);
  return { api_key: key, key_id: stored.id };
}
