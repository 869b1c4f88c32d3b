import { Hono } from "hono";
import { digest } from "../../../core/digest.ts";
import { Failure } from "../../../core/failure.ts";
import { findUserByPasswordLink, setPassword } from "../../../db/passwords.ts";
import { findPasswordProblem, hashPassword } from "../../services/sign-in/password.ts";
import { EmailField, NewPasswordField } from "./fields.tsx";
import { Form, Problem, Submit, showPage } from "./layout.tsx";
import { field, type PageEnv, redirectTo, signIn, visit } from "./visit.ts";

export const passwordPage = new Hono<PageEnv>();

const spent = (): Failure =>
  new Failure("not_found", "This link has been used, or has expired. Ask the gateway's operator for a new one.");

// Opening the link changes nothing, since chat apps open links to preview them.
passwordPage.on(["GET", "POST"], "/password/:secret", visit, async (c) => {
  const linkHash = digest(c.req.param("secret"));
  const user = await findUserByPasswordLink(c.env, linkHash);
  if (!user) throw spent();

  const problem = c.req.method === "POST" ? findPasswordProblem(field(c, "password")) : undefined;
  if (c.req.method === "POST" && !problem) {
    const hash = await hashPassword(c, field(c, "password"));
    const renewed = await setPassword(c.env, user, { linkHash, hash });
    if (!renewed) throw spent();
    await signIn(c, renewed);
    return redirectTo(c, "/");
  }

  if (problem) c.status(400);
  return showPage(
    c,
    "Set your password",
    <Form c={c}>
      <Problem text={problem} />
      <EmailField value={user.email} fixed />
      <NewPasswordField />
      <Submit>Set password</Submit>
    </Form>,
  );
});
