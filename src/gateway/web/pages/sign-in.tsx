import { Hono } from "hono";
import { Email } from "../../../core/accounts/names.ts";
import { Failure } from "../../../core/failure.ts";
import { createUser } from "../../../db/accounts.ts";
import { clientAddress } from "../../auth/client-address.ts";
import { throttle } from "../../auth/throttle.ts";
import { checkPassword, hashPassword, passwordProblem } from "../../services/sign-in/password.ts";
import { EmailField, NewPasswordField, ProviderButtons } from "./fields.tsx";
import { Field, Form, Problem, Submit, show } from "./layout.tsx";
import { field, goTo, type PageContext, type PageEnv, signIn, signOut, visit } from "./visit.ts";

export const signInPages = new Hono<PageEnv>();

const nextOf = (c: PageContext): string => c.req.query("next") ?? "/";
const withNext = (c: PageContext, path: string): string => `${path}?${new URLSearchParams({ next: nextOf(c) })}`;
const isOpen = (c: PageContext): boolean => c.env.DEJABUG_SIGNUP === "open";

signInPages.get("/sign-in", visit, (c) => (c.var.user ? goTo(c, nextOf(c)) : signInPage(c)));

signInPages.post("/sign-in", visit, async (c) => {
  const email = Email.safeParse(field(c, "email")).data;
  const user = email && (await checkPassword(c, email, field(c, "password")));
  if (!user) {
    c.status(400);
    return signInPage(c, field(c, "email"), "That email and password do not match an account here.");
  }
  await signIn(c, user);
  return goTo(c, nextOf(c));
});

signInPages.post("/sign-out", visit, async (c) => {
  await signOut(c);
  return goTo(c, field(c, "next"));
});

signInPages.on(["GET", "POST"], "/sign-up", visit, async (c) => {
  if (!isOpen(c)) throw new Failure("forbidden", "New accounts here are by invitation. Ask an admin of your team.");
  if (c.req.method !== "POST") return signUpPage(c);

  const email = Email.safeParse(field(c, "email")).data;
  const problem = passwordProblem(field(c, "password"));
  if (!email || problem) return signUpPage(c, problem ?? "Enter an address like dev@example.com.");
  await throttle(c.env, "sign-up", clientAddress(c));
  const passwordHash = await hashPassword(c, field(c, "password"));
  const user = await createUser(c.env, { email, emailVerified: false }, { passwordHash });
  if (!user) return signUpPage(c, "That address has an account already. Sign in to it.");
  await signIn(c, user);
  return goTo(c, nextOf(c));
});

function signInPage(c: PageContext, email?: string, problem?: string): Response | Promise<Response> {
  return show(
    c,
    "Sign in",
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
      <ProviderButtons c={c} next={nextOf(c)} />
      <p class="quiet">
        {isOpen(c) ? <a href={withNext(c, "/sign-up")}>Create an account</a> : "New accounts are by invitation"}. If you
        have no password, the gateway's operator can give you a link to set one.
      </p>
    </>,
  );
}

function signUpPage(c: PageContext, problem?: string): Response | Promise<Response> {
  if (problem) c.status(400);
  return show(
    c,
    "Create an account",
    <>
      <Problem text={problem} />
      <Form c={c}>
        <EmailField value={problem && field(c, "email")} />
        <NewPasswordField />
        <Submit>Create account</Submit>
      </Form>
      <ProviderButtons c={c} next={nextOf(c)} />
      <p class="quiet">
        Have an account? <a href={withNext(c, "/sign-in")}>Sign in</a>.
      </p>
    </>,
  );
}
