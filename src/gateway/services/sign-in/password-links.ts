import { digest } from "../../../core/digest.ts";
import { Failure } from "../../../core/failure.ts";
import type { Person, User } from "../../../core/principal.ts";
import { createUser } from "../../../db/accounts.ts";
import {
  deletePasswordLink,
  findPasswordLink,
  insertPasswordLink,
  type LinkRequest,
  type PasswordLink,
  setPassword,
} from "../../../db/passwords.ts";
import { getGatewayOrigin } from "../../http/addresses.ts";
import type { Env, Incoming } from "../../http/env.ts";
import { createSecret } from "../auth/seal.ts";
import { hashNewPassword } from "./password.ts";

export type { PasswordLink };

/** The operator has to pass a link on. A user opens their own at once. */
const PASSWORD_LINK_HOURS = 24;
const OWN_LINK_HOURS = 1;

const SPENT_LINK = "This link has been used, or has expired. Ask for a new one.";

export async function createPasswordLink(
  c: Incoming,
  user: Person,
  request: LinkRequest,
): Promise<{ email: string; url: string; expires_in_hours: number }> {
  const { secret, hash } = createSecret();
  const hours = request.kind === "user" ? OWN_LINK_HOURS : PASSWORD_LINK_HOURS;
  await insertPasswordLink(c.env, user, request, { hash, hours });
  return { email: user.email, url: `${getGatewayOrigin(c)}/password/${secret}`, expires_in_hours: hours };
}

/** Looking changes nothing, since chat apps preview links. */
export async function openPasswordLink(env: Env, secret: string): Promise<PasswordLink> {
  const link = await findPasswordLink(env, digest(secret));
  if (!link) throw new Failure("not_found", SPENT_LINK);
  return link;
}

/** The link was sent to the owner of the address, and nothing shows yet that they made the account. */
export function asksWhoseAccount({ user, kind }: PasswordLink): boolean {
  return kind === "claim" && !user.emailVerified;
}

/**
 * Uses the link up, and gives the user to sign in. Where the link asks whose the account is, one that its holder did not
 * make is left as it is, and they get a new one. Either way, theirs is then the address's verified account.
 * A browser must answer. A script that does not gets the account that the operator named, which stays unverified.
 */
export async function redeemPasswordLink(
  c: Incoming,
  link: PasswordLink,
  password: string,
  isOwn: boolean | undefined,
): Promise<User> {
  const kind = link.kind === "claim" && !isOwn ? "operator" : link.kind;
  const user =
    asksWhoseAccount(link) && isOwn === false
      ? await startNewAccount(c, link, password)
      : await setPassword(c.env, link.user, await hashNewPassword(c, link.user, password), kind);
  if (!user) throw new Failure("not_found", SPENT_LINK);
  return user;
}

async function startNewAccount(c: Incoming, link: PasswordLink, password: string): Promise<User | undefined> {
  const { email } = link.user;
  const passwordHash = await hashNewPassword(c, { email }, password);
  const user = await createUser(c.env, { email, emailVerified: true }, { passwordHash });
  await deletePasswordLink(c.env, link);
  return user;
}
