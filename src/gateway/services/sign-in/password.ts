import { attempt } from "../../../../durable-objects/support/attempt.ts";
import { Failure } from "../../../core/failure.ts";
import { randomHex } from "../../../core/ids.ts";
import type { User } from "../../../db/accounts.ts";
import { findPassword } from "../../../db/passwords.ts";
import { clientAddress } from "../../http/client-address.ts";
import type { Env, Incoming } from "../../http/env.ts";
import { secretsMatch } from "../auth/seal.ts";
import { throttle } from "../auth/throttle.ts";

export const PASSWORD_LENGTH = { min: 10, max: 256 } as const;

/** One of OWASP's equivalent costs. It takes 32 MB, where their first choice would take all of a Worker's 128. */
const COST = "32768:8:3";
/** Checked when there is no account, so that the time taken does not say so. */
const DECOY = `scrypt:${COST}:0:0`;

export function findPasswordProblem(password: string): string | undefined {
  const { min, max } = PASSWORD_LENGTH;
  if (password.length < min) return `A password needs at least ${min} characters.`;
  return password.length > max ? `A password can have at most ${max} characters.` : undefined;
}

export async function hashPassword(c: Incoming, password: string): Promise<string> {
  await throttle(c.env, "password-hash", clientAddress(c));
  return deriveHash(c.env, password, `scrypt:${COST}:${randomHex(32)}`);
}

/** The user, when that is their password. Only failures count against the address's limits. */
export async function checkPassword(c: Incoming, email: string, password: string): Promise<User | undefined> {
  const address = clientAddress(c);
  await throttle(c.env, "password-hash", address);
  const refunds = [
    await throttle(c.env, "password-from-address", `${email} ${address}`),
    await throttle(c.env, "password-from-anywhere", email),
  ];
  let isWrong = false;
  try {
    const found = await findPassword(c.env, email);
    const stored = found?.hash ?? DECOY;
    isWrong = !secretsMatch(await deriveHash(c.env, password, stored), stored);
    return isWrong ? undefined : found?.user;
  } finally {
    // A password that could not be checked is no guess, so trying again in an outage locks nobody out.
    if (!isWrong) await Promise.all(refunds.map((refund) => refund()));
  }
}

/** `scrypt:N:r:p:salt:hash`, with the cost and salt of `recipe`. */
async function deriveHash(env: Env, password: string, recipe: string): Promise<string> {
  const [, N, r, p, salt = ""] = recipe.split(":");
  const cost = { N: Number(N), r: Number(r), p: Number(p) };
  const hash = await attempt(2, () =>
    env.PASSWORD_HASHER.getByName("one").hash(password.normalize("NFKC"), salt, cost),
  );
  if (!hash) throw new Failure("unavailable", "Too many people are signing in just now. Try again shortly.");
  return ["scrypt", N, r, p, salt, hash].join(":");
}
