import { callWithRetry } from "../../../../durable-objects/tenant.ts";
import { Email } from "../../../core/accounts/names.ts";
import { Failure } from "../../../core/failure.ts";
import type { User } from "../../../core/principal.ts";
import { createUser } from "../../../db/accounts.ts";
import {
  addKnownSources,
  findPasswordHash,
  findUsersByPassword,
  type PasswordHolders,
  readPasswordHolders,
  setPassword,
} from "../../../db/passwords.ts";
import { clientAddress } from "../../http/client-address.ts";
import type { Env, Incoming } from "../../http/env.ts";
import { Throttled } from "../../http/failures.ts";
import { seal, secretsMatch } from "../auth/seal.ts";
import { throttle, throttleAddress } from "../auth/throttle.ts";

// Several accounts can have one address, since anybody can claim it. The password says which of them signs in.

export const PASSWORD_LENGTH = { min: 10, max: 256 } as const;

/** One of OWASP's equivalent costs. It takes 32 MB, where their first choice would take all of a Worker's 128. */
const COST = "32768:8:3";
const NO_MATCH = "That email and password do not match an account here.";

/** An address that a password is about to be tried against, and where the try comes from. */
interface Attempt extends PasswordHolders {
  email: string;
  /** Whose allowance of wrong passwords it spends: a browser that has signed in before, or else a network address. */
  source: string;
}

/** For sign-up and for an invitation, neither of which verifies the address. */
export async function createPasswordAccount(c: Incoming, email: string, password: string): Promise<User> {
  const passwordHash = await hashNewPassword(c, { email }, password);
  const user = await createUser(c.env, { email, emailVerified: false }, { passwordHash });
  if (!user) throw new Failure("refused", `${email} has an account already. Sign in to it.`);
  return user;
}

export async function hasPassword(env: Env, user: User): Promise<boolean> {
  return (await findPasswordHash(env, user.id)) !== undefined;
}

/** Signs every browser out, and gives the user in their new epoch. A first password needs no `current` one. */
export async function changePassword(c: Incoming, user: User, current: string, password: string): Promise<User> {
  const stored = await findPasswordHash(c.env, user.id);
  if (stored) {
    await throttleAddress(c, "password-hash");
    const refund = await throttle(c.env, "password-from-address", `${user.id} ${user.epoch}`);
    if (!secretsMatch(await deriveHash(c.env, current, stored), stored)) {
      throw new Failure("refused", "That is not your current password.");
    }
    await refund();
  }
  const renewed = await setPassword(c.env, user, await hashNewPassword(c, user, password));
  if (!renewed) throw new Failure("forbidden", "You have just been signed out. Sign in again.");
  return renewed;
}

/** The user whose password that is. `browser` is the name that `rememberSignIn` was given, if any. */
export async function checkPassword(
  c: Incoming,
  typedEmail: string,
  password: string,
  browser: string | undefined,
): Promise<User> {
  const email = Email.safeParse(typedEmail).data;
  if (!email) throw new Failure("refused", NO_MATCH);
  await throttleAddress(c, "password-hash");
  const attempt = await beginAttempt(c, email, browser);
  const matches = await tryPassword(c.env, attempt, password);
  if (!matches[0]) throw new Failure("refused", NO_MATCH);
  if (matches.length === 1 || matches[0].emailVerified) return matches[0];

  const [known, another] = matches.filter((user) => isKnown(attempt, user));
  if (known && !another) return known;
  throw new Failure(
    "refused",
    "Several accounts with this address have that password. Reset yours to tell them apart.",
  );
}

export function rememberSignIn(c: Incoming, { id, email }: User, browser: string): Promise<void> {
  return addKnownSources(c.env, id, sealSources(c, email, browser));
}

/** For the account `id`, or with none, for a new one. Refuses the password of another account with the address. */
export async function hashNewPassword(
  c: Incoming,
  { id, email }: { id?: string; email: string },
  password: string,
): Promise<string> {
  const { min, max } = PASSWORD_LENGTH;
  if (password.length < min) throw new Failure("refused", `A password needs at least ${min} characters.`);
  if (password.length > max) throw new Failure("refused", `A password can have at most ${max} characters.`);
  await throttleAddress(c, "password-hash");

  const attempt = await beginAttempt(c, email, undefined);
  const isOther = (user: User): boolean => user.id !== id;
  // The refusal would confirm a guess, so it counts as one. With none left it is skipped, or guessing could keep a newcomer out.
  const matches = attempt.first.some(isOther) ? await tryPassword(c.env, attempt, password).catch(ignoreThrottled) : [];
  if (matches?.some(isOther)) {
    throw new Failure(
      "refused",
      `An account for ${email} has that password already. If you made it, sign in to it. If not, choose another password.`,
    );
  }
  return deriveHash(c.env, password, buildTemplate(c.env, email));
}

async function beginAttempt(c: Incoming, email: string, browser: string | undefined): Promise<Attempt> {
  const [ofBrowser, ofAddress] = sealSources(c, email, browser ?? "");
  const holders = await readPasswordHolders(c.env, email, [ofBrowser, ofAddress]);
  const epochs = holders.known.flatMap(({ user, sources }) => (sources.includes(ofBrowser) ? [user.epoch] : []));
  return { ...holders, email, source: epochs.length > 0 ? `${ofBrowser} ${epochs}` : ofAddress };
}

/**
 * The accounts that have this password. Once the address has had its share of wrong ones, only accounts that have
 * signed in from this browser or network address are tried, on that source's own allowance.
 */
async function tryPassword(env: Env, attempt: Attempt, password: string): Promise<User[]> {
  const { email, source, known, templates } = attempt;
  const [first, second] = attempt.first;
  // A new password begins a new epoch, and so new counts. A stranger with the same address must not be able to do that.
  const epoch = first?.emailVerified || !second ? `${first?.id} ${first?.epoch}` : "shared";
  const refundSource = await throttle(env, "password-from-address", `${email} ${epoch} ${source}`);
  const counted = throttle(env, "password-from-anywhere", `${email} ${epoch}`);
  const refundAnywhere = await (known.length > 0 ? counted.catch(ignoreThrottled) : counted);

  let isGuess = false;
  try {
    // With no account a hash is derived all the same, so that the time taken does not say so.
    const used = templates.length > 0 ? templates : [buildTemplate(env, email)];
    const hashes = await Promise.all(used.map((template) => deriveHash(env, password, template)));
    const matches = (await findUsersByPassword(env, email, hashes)).filter(
      (user) => refundAnywhere || isKnown(attempt, user),
    );
    // The right password for one account is still a guess at the others.
    isGuess = matches.length === 0 || second !== undefined;
    return matches;
  } finally {
    // A password that could not be checked is no guess, so trying again in an outage locks nobody out.
    if (!isGuess) await Promise.all([refundSource(), refundAnywhere?.()]);
  }
}

function isKnown({ known }: Attempt, { id }: User): boolean {
  return known.some(({ user }) => user.id === id);
}

function ignoreThrottled(error: unknown): undefined {
  if (error instanceof Throttled) return undefined;
  throw error;
}

/** HMACs, so that neither a network address nor a cookie is stored. */
function sealSources(c: Incoming, email: string, browser: string): [browser: string, address: string] {
  const sealSource = (source: string): string =>
    seal(c.env.DEJABUG_SECRET, "sign-in-source", `${email} ${source}`).slice(0, 32);
  return [sealSource(`browser ${browser}`), sealSource(`address ${clientAddress(c)}`)];
}

/** The accounts of an address share a salt, so that one derivation checks them all, however many somebody makes. */
function buildTemplate(env: Env, email: string): string {
  return `scrypt:${COST}:${seal(env.DEJABUG_SECRET, "password-salt", email).slice(0, 32)}`;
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
