import { Email } from "../../../core/accounts/names.ts";
import { Failure } from "../../../core/failure.ts";
import type { User } from "../../../core/principal.ts";
import { createUser, findUser } from "../../../db/accounts.ts";
import { findUserByIdentity, linkIdentity, listIssuers } from "../../../db/sign-in.ts";
import { findInvitation } from "../../../db/teams.ts";
import type { Env } from "../../http/env.ts";
import { findInvitationBySecret } from "../accounts/teams.ts";
import type { Profile } from "./providers/provider.ts";

export { listIssuers } from "../../../db/sign-in.ts";

/**
 * The account that a provider's user signs in to. It is found by the provider's subject, or else by an address
 * that both sides have verified. `invitation` is the secret of the invitation link that the user came by.
 */
export async function matchAccount(env: Env, profile: Profile, invitation: string | undefined): Promise<User> {
  const invited = invitation ? (await findInvitationBySecret(env, invitation))?.email : undefined;
  const { identity } = profile;
  const known = await findUserByIdentity(env, identity);
  if (known) return known;

  const offered = Email.safeParse(profile.email).data;
  const email = invited ?? offered;
  if (!email) throw new Failure("forbidden", "The provider gave no email address for you, and an account needs one.");
  const emailVerified = vouchesFor(profile, email);

  const existing = await findUser(env, email);
  // If another user of this provider is linked already, the address has been given to somebody new, who must not get in.
  if (existing?.emailVerified && emailVerified && !(await listIssuers(env, existing.id)).includes(identity.issuer)) {
    await linkIdentity(env, existing, identity, false);
    return existing;
  }

  const mayJoin = invited || env.DEJABUG_SIGNUP === "open" || (emailVerified && (await findInvitation(env, { email })));
  if (!mayJoin && !(existing && emailVerified)) {
    throw new Failure(
      "forbidden",
      `No account here is linked to that sign-in (${email}), and new accounts are by invitation. Ask an admin of your team for one. If you have an account, sign in another way, and link this one from your account page.`,
    );
  }
  const created = await createUser(env, { email, emailVerified }, { identity });
  if (created) return created;
  throw new Failure(
    "forbidden",
    `There is an account for ${email}, and nothing shows that it is yours. Sign in to it another way, and link this one from your account page. If you did not make it, tell the gateway's operator.`,
  );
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
