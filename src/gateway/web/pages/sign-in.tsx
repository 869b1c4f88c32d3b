import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { NewEmail } from "../../../core/accounts/names.ts";
import { Failure } from "../../../core/failure.ts";
import { randomHex } from "../../../core/ids.ts";
import type { User } from "../../../core/principal.ts";
import { setErrorStatus } from "../../http/failures.ts";
import { throttleAddress } from "../../services/auth/throttle.ts";
import {
  checkPassword,
  createPasswordAccount,
  PASSWORD_LENGTH,
  rememberSignIn,
} from "../../services/sign-in/password.ts";
import { listProviders } from "../../services/sign-in/providers/index.ts";
import { Field, Form, Problem, Submit, showPage } from "./layout.tsx";
import {
  cookie,
  type PageContext,
  type PageEnv,
  preparePage,
  readField,
  redirectTo,
  signIn,
  signOut,
} from "./session.ts";

export const FORGOT_PATH = "/forgot-password";

/** A random name for a browser that has signed in, which outlasts its sessions: OWASP's device cookie. */
const BROWSER = "dejabug_browser";
const BROWSER_SECONDS = 365 * 86_400;

export const signInPages = new Hono<PageEnv>();

const readNext = (c: PageContext): string => c.req.query("next") ?? "/";
const withNext = (c: PageContext, path: string): string => `${path}?${new URLSearchParams({ next: readNext(c) })}`;
const isSignUpOpen = (c: PageContext): boolean => c.env.DEJABUG_SIGNUP === "open";

signInPages.get("/sign-in", preparePage, (c) => (c.var.user ? redirectTo(c, readNext(c)) : showSignIn(c)));

signInPages.post("/sign-in", preparePage, async (c) => {
  const user = await catchRefusal(
    c,
    checkPassword(c, readField(c, "email"), readField(c, "password"), cookie(c, BROWSER).get()),
  );
  if (typeof user === "string") return showSignIn(c, readField(c, "email"), user);
  await signInAndRemember(c, user);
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

  const email = NewEmail.safeParse(readField(c, "email")).data;
  if (!email) {
    c.status(400);
    return showSignUp(c, "Enter an address like dev@example.com.");
  }
  await throttleAddress(c, "sign-up");
  const user = await catchRefusal(c, createPasswordAccount(c, email, readField(c, "password")));
  if (typeof user === "string") return showSignUp(c, user);
  await signInAndRemember(c, user);
  return redirectTo(c, readNext(c));
});

/** From now on, other people's wrong passwords do not lock this browser or its network address out. */
export async function signInAndRemember(c: PageContext, user: User): Promise<void> {
  const browser = cookie(c, BROWSER).get() || randomHex(40);
  await Promise.all([signIn(c, user), rememberSignIn(c, user, browser)]);
  cookie(c, BROWSER).set(browser, BROWSER_SECONDS);
}

/** The result, or else why it was refused, to show above the form. */
export function catchRefusal(c: PageContext, work: Promise<User>): Promise<User | string> {
  return work.catch(async (error: unknown) => {
    if (error instanceof Failure && ["refused", "rate_limited"].includes(error.code))
      return (await setErrorStatus(error, c)).message;
    throw error;
  });
}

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
        <a href={FORGOT_PATH}>Forgot your password?</a>{" "}
        {isSignUpOpen(c) ? <a href={withNext(c, "/sign-up")}>Create an account</a> : "New accounts are by invitation"}.
      </p>
    </>
  );
  return showPage(c, "Sign in", content);
}

function showSignUp(c: PageContext, problem?: string): Response | Promise<Response> {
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
