import { Email } from "../../../core/accounts/names.ts";
import { Failure } from "../../../core/failure.ts";
import type { User } from "../../../core/principal.ts";
import { createUser, findUsers, findVerifiedUser } from "../../../db/accounts.ts";
import { findUserByIdentity, linkIdentity, listIssuers } from "../../../db/sign-in.ts";
import { findInvitation } from "../../../db/teams.ts";
import type { Env } from "../../http/env.ts";
import { findInvitationBySecret } from "../accounts/teams.ts";
import type { Profile } from "./providers/provider.ts";

export { listIssuers } from "../../../db/sign-in.ts";

/** The account that a provider's user has already: by the provider's subject, or by an address that both sides have verified. */
export async function findOwnAccount(env: Env, profile: Profile): Promise<User | undefined> {
  const { identity } = profile;
  const known = await findUserByIdentity(env, identity);
  const email = Email.safeParse(profile.email).data;
  if (known || !email || !profile.emailVerified) return known;

  const existing = await findVerifiedUser(env, email);
  // If another user of this provider is linked already, the address has been given to somebody new, who must not get in.
  if (!existing || (await listIssuers(env, existing.id)).includes(identity.issuer)) return undefined;
  await linkIdentity(env, existing, identity, false);
  return existing;
}

/** The account that a provider's user signs in to, made if need be. `invitation` is the secret of the link that they came by. */
export async function matchAccount(env: Env, profile: Profile, invitation: string | undefined): Promise<User> {
  const invited = invitation ? (await findInvitationBySecret(env, invitation))?.email : undefined;
  const isForAnother = invited !== undefined && !vouchesFor(profile, invited);
  const known = await (isForAnother ? findUserByIdentity(env, profile.identity) : findOwnAccount(env, profile));
  if (known) return known;

  const offered = Email.safeParse(profile.email).data;
  const email = invited ?? offered;
  if (!email) throw new Failure("forbidden", "The provider gave no email address for you, and an account needs one.");
  const emailVerified = vouchesFor(profile, email);

  // Whoever was let in under an address, its proven owner may come in too, to an account of their own.
  const isExpected = async (): Promise<boolean> =>
    (await findUsers(env, email)).length > 0 || (await findInvitation(env, { email })) !== undefined;
  if (!(invited || env.DEJABUG_SIGNUP === "open" || (emailVerified && (await isExpected())))) {
    throw new Failure(
      "forbidden",
      `No account here is linked to that sign-in (${email}), and new accounts are by invitation. Ask an admin of your team for one. If you have an account, sign in another way, and link this one from your account page.`,
    );
  }
  const created = await createUser(env, { email, emailVerified }, { identity: profile.identity });
  if (created) return created;
  throw new Failure(
    "forbidden",
    `There is an account for ${email}, and nothing shows that it is yours. Sign in to it another way, and link this one from your account page. If you did not make it, tell the gateway's operator.`,
  );
}

/** Whether another account has the user's address. */
export async function isAddressShared(env: Env, { email }: User): Promise<boolean> {
  return (await findUsers(env, email)).length > 1;
}

/** For a user who is signed in, and has now proved the identity too. */
export async function linkAccount(env: Env, user: User, profile: Profile): Promise<void> {
  if (await linkIdentity(env, user, profile.identity, vouchesFor(profile, user.email))) return;
  if ((await findUserByIdentity(env, profile.identity))?.id === user.id) return;
  throw new Failure("refused", "That sign-in is linked to another account here.");
}

function vouchesFor(profile: Profile, email: string): boolean {
  return profile.emailVerified && Email.safeParse(profile.email).data === email;
}
