import { Hono } from "hono";
import type { Child } from "hono/jsx";
import { Failure } from "../../../core/failure.ts";
import type { Role } from "../../../core/principal.ts";
import { workspacePath } from "../../http/paths.ts";
import { acceptInvitation, findInvitationBySecret, type OpenInvitation } from "../../services/accounts/teams.ts";
import { createPasswordAccount } from "../../services/sign-in/password.ts";
import { Form, Problem, Submit, showPage } from "./layout.tsx";
import { type PageContext, type PageEnv, preparePage, readField, redirectTo } from "./session.ts";
import { catchRefusal, EmailField, NewPasswordField, ProviderButtons, signInAndRemember } from "./sign-in.tsx";

const AS_ROLE: Record<Role, string> = {
  owner: "as an owner, with full control of the team",
  admin: "as an admin, to use its memory of errors and manage its members",
  member: "as a member, to read and add to its memory of errors",
  viewer: "as a viewer, to read its memory of errors",
};

export const invitationPage = new Hono<PageEnv>();

invitationPage.on(["GET", "POST"], "/invitations/:secret", preparePage, async (c) => {
  const secret = c.req.param("secret");
  const invitation = await findInvitationBySecret(c.env, secret);
  if (!invitation) {
    throw new Failure("not_found", "This invitation has been used or withdrawn, or has expired. Ask for a new one.");
  }
  const { email, team } = invitation;
  let { user } = c.var;
  if (c.req.method !== "POST" || (user && user.email !== email)) return showInvitation(c, invitation);

  if (!user) {
    // The inviter has seen this link, so it may create an account, but never signs in to one or verifies its address.
    const created = await catchRefusal(c, createPasswordAccount(c, email, readField(c, "password")));
    if (typeof created === "string") return showInvitation(c, invitation, created);
    user = created;
    await signInAndRemember(c, user);
  }
  await acceptInvitation({ env: c.env, user }, team, secret);
  return redirectTo(c, workspacePath(team));
});

function showInvitation(c: PageContext, invitation: OpenInvitation, problem?: string): Response | Promise<Response> {
  const { team, invitedBy, email, role } = invitation;
  if (c.req.method === "POST" && !problem) c.status(400);
  const content = (
    <>
      <p>
        {invitedBy} has invited {email} {AS_ROLE[role]}. Your private workspace stays yours alone.
      </p>
      <Problem text={problem} />
      {renderNextStep(c, invitation)}
    </>
  );
  return showPage(c, `Join ${team}`, content);
}

function renderNextStep(c: PageContext, { email, team }: OpenInvitation): Child {
  const { user } = c.var;
  if (user?.email === email) {
    return (
      <Form c={c}>
        <Submit>Join {team}</Submit>
      </Form>
    );
  }
  if (user) return <Problem text={`You are signed in as ${user.email}. Sign out to accept it as ${email}.`} />;
  return (
    <>
      <Form c={c}>
        <EmailField value={email} fixed />
        <NewPasswordField />
        <Submit>Create account and join</Submit>
      </Form>
      <ProviderButtons c={c} next={c.req.path} />
      <p class="quiet">
        Have an account? <a href={`/sign-in?${new URLSearchParams({ next: c.req.path })}`}>Sign in</a>.
      </p>
    </>
  );
}
