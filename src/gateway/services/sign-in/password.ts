import { callWithRetry } from "../../../../durable-objects/tenant.ts";
import { digest } from "../../../core/digest.ts";
import { Failure } from "../../../core/failure.ts";
import { randomHex } from "../../../core/ids.ts";
import type { User } from "../../../core/principal.ts";
import { createUser } from "../../../db/accounts.ts";
import { findPassword, findUserByPasswordLink, setPassword } from "../../../db/sign-in.ts";
import { clientAddress } from "../../http/client-address.ts";
import type { Env, Incoming } from "../../http/env.ts";
import { secretsMatch } from "../auth/seal.ts";
import { throttle, throttleAddress } from "../auth/throttle.ts";

export const PASSWORD_LENGTH = { min: 10, max: 256 } as const;

/** One of OWASP's equivalent costs. It takes 32 MB, where their first choice would take all of a Worker's 128. */
const COST = "32768:8:3";
/** Checked when there is no account, so that the time taken does not say so. */
const DECOY = `scrypt:${COST}:0:0`;
const SPENT_LINK = "This link has been used, or has expired. Ask the gateway's operator for a new one.";

export function findPasswordProblem(password: string): string | undefined {
  const { min, max } = PASSWORD_LENGTH;
  if (password.length < min) return `A password needs at least ${min} characters.`;
  return password.length > max ? `A password can have at most ${max} characters.` : undefined;
}

/** For sign-up and for an invitation, neither of which verifies the address. Undefined when the address is taken. */
export async function createPasswordAccount(c: Incoming, email: string, password: string): Promise<User | undefined> {
  return createUser(c.env, { email, emailVerified: false }, { passwordHash: await hashPassword(c, password) });
}

/** The user of a link from `dejabug admin reset-password`. Looking changes nothing, since chat apps preview links. */
export async function openPasswordLink(env: Env, secret: string): Promise<User> {
  const user = await findUserByPasswordLink(env, digest(secret));
  if (!user) throw new Failure("not_found", SPENT_LINK);
  return user;
}

/** Uses the link up, and signs every browser out. Gives the user in their new epoch. */
export async function redeemPasswordLink(c: Incoming, user: User, secret: string, password: string): Promise<User> {
  const renewed = await setPassword(c.env, user, { linkHash: digest(secret), hash: await hashPassword(c, password) });
  if (!renewed) throw new Failure("not_found", SPENT_LINK);
  return renewed;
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

async function hashPassword(c: Incoming, password: string): Promise<string> {
  await throttleAddress(c, "password-hash");
  return deriveHash(c.env, password, `scrypt:${COST}:${randomHex(32)}`);
}

/** `scrypt:N:r:p:salt:hash`, with the cost and salt of `template`. */
async function deriveHash(env: Env, password: string, template: string): Promise<string> {
  const [, N, r, p, salt = ""] = template.split(":");
  const cost = { N: Number(N), r: Number(r), p: Number(p) };
  const normalised = password.normalize("NFKC");
  const hash = await callWithRetry(2, () => env.PASSWORD_HASHER.getByName("one").hash(normalised, salt, cost));
  if (!hash) throw new Failure("unavailable", "Too many people are signing in just now. Try again shortly.");
  return ["scrypt", N, r, p, salt, hash].join(":");
}
