import { Hono } from "hono";
import type { Child, FC, PropsWithChildren } from "hono/jsx";
import { isLoopback } from "../../../core/loopback.ts";
import type { User } from "../../../core/principal.ts";
import { getGatewayOrigin } from "../../http/addresses.ts";
import { listWorkspaces } from "../../services/accounts/teams.ts";
import { changePassword, hasPassword } from "../../services/sign-in/password.ts";
import {
  asksWhoseAccount,
  openPasswordLink,
  type PasswordLink,
  redeemPasswordLink,
} from "../../services/sign-in/password-links.ts";
import { listProviders } from "../../services/sign-in/providers/index.ts";
import { Field, Form, Problem, Submit, showPage } from "./layout.tsx";
import { askToSignIn, type PageContext, type PageEnv, preparePage, readField, redirectTo } from "./session.ts";
import {
  catchRefusal,
  EmailField,
  FORGOT_PATH,
  NewPasswordField,
  ProviderButtons,
  signInAndRemember,
} from "./sign-in.tsx";

const CHANGED_PATH = "/password-changed";

export const passwordPages = new Hono<PageEnv>();

passwordPages.on(["GET", "POST"], "/password", preparePage, async (c) => {
  const { user } = c.var;
  if (!user) return askToSignIn(c);
  if (c.req.method !== "POST") return showChangeForm(c, user);
  const renewed = await catchRefusal(c, changePassword(c, user, readField(c, "current"), readField(c, "password")));
  if (typeof renewed === "string") return showChangeForm(c, user, renewed);
  await signInAndRemember(c, renewed);
  return redirectTo(c, CHANGED_PATH);
});

passwordPages.get(CHANGED_PATH, preparePage, (c) => {
  if (!c.var.user) return askToSignIn(c, "/");
  const content = (
    <>
      <p>Your other browsers are signed out. Your keys and connected clients keep working.</p>
      <p>
        If somebody else knew the old password, ask the gateway's operator to end everything that they could have made
        with it.
      </p>
      <p>
        <a href="/account">Back to your account</a>
      </p>
    </>
  );
  return showPage(c, "Your password is set", content);
});

passwordPages.on(["GET", "POST"], "/password/:secret", preparePage, async (c) => {
  const link = await openPasswordLink(c.env, c.req.param("secret"));
  if (c.req.method !== "POST") return showLinkForm(c, link);
  const answer = readField(c, "account");
  const user = await catchRefusal(
    c,
    redeemPasswordLink(c, link, readField(c, "password"), answer ? answer === "mine" : undefined),
  );
  if (typeof user === "string") return showLinkForm(c, link, user);
  await signInAndRemember(c, user);
  return redirectTo(c, "/");
});

passwordPages.get(FORGOT_PATH, preparePage, (c) => {
  const isLocal = isLoopback(new URL(getGatewayOrigin(c)).hostname);
  const byOperator = (
    <Way
      title={isLocal ? "If you run this gateway" : "Ask the gateway's operator"}
      command="dejabug admin reset-password EMAIL"
    >
      {isLocal
        ? "Run this on the same machine, with your address. The first user's is owner@localhost, unless you chose another."
        : "They run this with your address, and send you the link. Your team's owner cannot do it."}
    </Way>
  );
  const content = (
    <>
      <p>This gateway sends no mail. Each of these ways lets you set a new password, and your keys keep working.</p>
      {isLocal && byOperator}
      <Way title="If a machine of yours is still signed in" command="dejabug account reset-password">
        Run this where you ran <code>dejabug login</code> or <code>dejabug setup</code>.
      </Way>
      {listProviders(c.env).length > 0 && <strong>If your account has another way to sign in</strong>}
      <ProviderButtons c={c} next={FORGOT_PATH} />
      {!isLocal && byOperator}
      <p class="quiet">
        <a href="/sign-in">Back to signing in</a>
      </p>
    </>
  );
  return showPage(c, "Forgot your password?", content);
});

const Way: FC<PropsWithChildren<{ title: string; command: string }>> = ({ title, command, children }) => (
  <div class="note">
    <strong>{title}</strong>
    <p>{children}</p>
    <p>
      <code>{command}</code>
    </p>
  </div>
);

async function showChangeForm(c: PageContext, user: User, problem?: string): Promise<Response> {
  const isChange = await hasPassword(c.env, user);
  const content = (
    <>
      <Problem text={problem} />
      <Form c={c}>
        <EmailField value={user.email} fixed />
        {isChange && (
          <Field
            label="Current password"
            input={{ name: "current", type: "password", autocomplete: "current-password" }}
          />
        )}
        <NewPasswordField />
        <Submit>{isChange ? "Change password" : "Set password"}</Submit>
      </Form>
      {isChange && (
        <p class="quiet">
          <a href={FORGOT_PATH}>Forgot your password?</a>
        </p>
      )}
      <p class="quiet">
        <a href="/account">Back to your account</a>
      </p>
    </>
  );
  return showPage(c, isChange ? "Change your password" : "Set a password", content);
}

async function showLinkForm(c: PageContext, link: PasswordLink, problem?: string): Promise<Response> {
  const content = (
    <Form c={c}>
      <Problem text={problem} />
      <EmailField value={link.user.email} fixed />
      {asksWhoseAccount(link) && (await renderOwnerQuestion(c, link.user))}
      <NewPasswordField />
      <Submit>Set password</Submit>
    </Form>
  );
  return showPage(c, "Set your password", content);
}

/** Neither answer is chosen beforehand: a newcomer who only pressed Enter would land in a stranger's account. */
async function renderOwnerQuestion(c: PageContext, user: User): Promise<Child> {
  const teams = (await listWorkspaces({ env: c.env, user })).filter(({ kind }) => kind === "team");
  const where = teams.length > 0 ? `It is in ${teams.map(({ name }) => name).join(", ")}.` : "It is in no team.";
  const answers = [
    ["mine", "Yes, I have signed in here before", `${where} Its keys and clients keep working.`],
    ["new", "No, start a new account", "Whoever made the other one sees nothing of yours."],
  ];
  return (
    <fieldset>
      <legend>An account has this address already. Did you make it?</legend>
      {answers.map(([value, label, effect]) => (
        <label class="choice">
          <input type="radio" name="account" value={value} required />
          <span>
            {label}
            <small>{effect}</small>
          </span>
        </label>
      ))}
    </fieldset>
  );
}
