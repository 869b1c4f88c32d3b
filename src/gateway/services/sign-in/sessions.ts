import { digest } from "../../../core/digest.ts";
import type { User } from "../../../core/principal.ts";
import { deleteSession, findUserBySession, insertSession } from "../../../db/sign-in.ts";
import type { Env } from "../../http/env.ts";
import { createSecret } from "../auth/seal.ts";

// A browser's session. Its cookie holds a secret, of which only the hash is stored.

export { SESSION_SECONDS } from "../../../db/sign-in.ts";

/** Starts each secret. Those of 0.2.0 have none. */
export const SESSION_PREFIX = "user_";

/** Gives the secret. */
export async function startSession(env: Env, user: User): Promise<string> {
  const secret = SESSION_PREFIX + createSecret().secret;
  await insertSession(env, digest(secret), user);
  return secret;
}

export function findSessionUser(env: Env, secret: string): Promise<User | undefined> {
  return findUserBySession(env, digest(secret));
}

export function endSession(env: Env, secret: string): Promise<void> {
  return deleteSession(env, digest(secret));
}
