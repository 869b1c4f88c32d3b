import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { Email } from "../../../core/accounts/names.ts";
import { Failure } from "../../../core/failure.ts";
import { throttleAddress } from "../../services/auth/throttle.ts";
import {
  checkPassword,
  createPasswordAccount,
  findPasswordProblem,
  openPasswordLink,
  PASSWORD_LENGTH,
  redeemPasswordLink,
} from "../../services/sign-in/password.ts";
import { listProviders } from "../../services/sign-in/providers/index.ts";
import { Field, Form, Problem, Submit, showPage } from "./layout.tsx";
import { type PageContext, type PageEnv, preparePage, readField, redirectTo, signIn, signOut } from "./session.ts";

export const signInPages = new Hono<PageEnv>();

const readNext = (c: PageContext): string => c.req.query("next") ?? "/";
const withNext = (c: PageContext, path: string): string => `${path}?${new URLSearchParams({ next: readNext(c) })}`;
const isSignUpOpen = (c: PageContext): boolean => c.env.DEJABUG_SIGNUP === "open";

signInPages.get("/sign-in", preparePage, (c) => (c.var.user ? redirectTo(c, readNext(c)) : showSignIn(c)));

signInPages.post("/sign-in", preparePage, async (c) => {
  const email = Email.safeParse(readField(c, "email")).data;
  const user = email && (await checkPassword(c, email, readField(c, "password")));
  if (!user) {
    c.status(400);
    return showSignIn(c, readField(c, "email"), "That email and password do not match an account here.");
  }
  await signIn(c, user);
  return redirectTo(c, readNext(c));
});

signInPages.post("/sign-out", preparePage, async (c) => {
  await signOut(c);
  return redirectTo(c, readField(c, "next"));
});

signInPages.on(["GET", "POST"], "/sign-up", preparePage, async (c) => {
  if (!isSignUpOpen(c))
    throw new Failure("forbidden", "New accounts here are by invitation. Ask an admin of your team.");
  if (c.req.method !== "POST") return showSignUp(c);

  const email = Email.safeParse(readField(c, "email")).data;
  const problem = findPasswordProblem(readField(c, "password"));
  if (!email || problem) return showSignUp(c, problem ?? "Enter an address like dev@example.com.");
  await throttleAddress(c, "sign-up");
  const user = await createPasswordAccount(c, email, readField(c, "password"));
  if (!user) return showSignUp(c, "That address has an account already. Sign in to it.");
  await signIn(c, user);
  return redirectTo(c, readNext(c));
});

signInPages.on(["GET", "POST"], "/password/:secret", preparePage, async (c) => {
  const secret = c.req.param("secret");
  const user = await openPasswordLink(c.env, secret);

  const problem = c.req.method === "POST" ? findPasswordProblem(readField(c, "password")) : undefined;
  if (c.req.method === "POST" && !problem) {
    await signIn(c, await redeemPasswordLink(c, user, secret, readField(c, "password")));
    return redirectTo(c, "/");
  }

  if (problem) c.status(400);
  const content = (
    <Form c={c}>
      <Problem text={problem} />
      <EmailField value={user.email} fixed />
      <NewPasswordField />
      <Submit>Set password</Submit>
    </Form>
  );
  return showPage(c, "Set your password", content);
});

function showSignIn(c: PageContext, email?: string, problem?: string): Response | Promise<Response> {
  const content = (
    <>
      <Problem text={problem} />
      <Form c={c}>
        <EmailField value={email} />
        <Field
          label="Password"
          input={{ name: "password", type: "password", autocomplete: "current-password", autofocus: Boolean(email) }}
        />
        <Submit>Sign in</Submit>
      </Form>
      <ProviderButtons c={c} next={readNext(c)} />
      <p class="quiet">
        {isSignUpOpen(c) ? <a href={withNext(c, "/sign-up")}>Create an account</a> : "New accounts are by invitation"}.
        If you have no password, the gateway's operator can give you a link to set one.
      </p>
    </>
  );
  return showPage(c, "Sign in", content);
}

function showSignUp(c: PageContext, problem?: string): Response | Promise<Response> {
  if (problem) c.status(400);
  const content = (
    <>
      <Problem text={problem} />
      <Form c={c}>
        <EmailField value={problem && readField(c, "email")} />
        <NewPasswordField />
        <Submit>Create account</Submit>
      </Form>
      <ProviderButtons c={c} next={readNext(c)} />
      <p class="quiet">
        Have an account? <a href={withNext(c, "/sign-in")}>Sign in</a>.
      </p>
    </>
  );
  return showPage(c, "Create an account", content);
}

/** Not of type email, which refuses addresses that an operator may have used. */
export const EmailField: FC<{ value?: string; fixed?: boolean }> = ({ value, fixed }) => {
  const typing = { inputmode: "email", autocomplete: "username", autocapitalize: "none", spellcheck: false } as const;
  return <Field label="Email" input={{ name: "email", ...typing, value, readonly: fixed, autofocus: !value }} />;
};

export const NewPasswordField: FC = () => (
  <Field
    label="New password"
    hint={`At least ${PASSWORD_LENGTH.min} characters.`}
    input={{ name: "password", type: "password", autocomplete: "new-password", minlength: PASSWORD_LENGTH.min }}
  />
);

export const ProviderButtons: FC<{ c: PageContext; next: string }> = ({ c, next }) => (
  <>
    {listProviders(c.env).map(({ id, name }) => (
      <Form c={c} action={`/sign-in/${id}`} hidden={{ next }}>
        <button type="submit">Continue with {name}</button>
      </Form>
    ))}
  </>
);
