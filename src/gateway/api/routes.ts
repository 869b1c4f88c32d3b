import { Hono, type MiddlewareHandler } from "hono";
import { Failure } from "../../core/failure.ts";
import { ACCOUNT_SCOPE } from "../../core/principal.ts";
import { placesOf } from "../../db/accounts.ts";
import { askGate } from "../auth/authenticate.ts";
import type { AppEnv } from "../http/env.ts";
import { throttle } from "../services/auth/throttle.ts";
import { account } from "./account.ts";
import { credentials } from "./credentials.ts";
import { memory } from "./memory.ts";
import { projects } from "./projects.ts";
import { teams } from "./teams.ts";
import { transfer } from "./transfer.ts";

/** What the `dejabug` command calls. The caller is already authenticated. */
export const api = new Hono<AppEnv>();

const requireLogin: MiddlewareHandler<AppEnv> = async (c, next) => {
  const { scopes, workspace, credentialId } = c.var.principal;
  if (!scopes.includes(ACCOUNT_SCOPE)) {
    throw new Failure("forbidden", "A key or a connected client cannot manage your account. Run `dejabug login`.");
  }
  // What is done here outlasts the login, so it does not get the few seconds of trust that a tool call does.
  if (!(await askGate(c.env, workspace.id, credentialId))) {
    throw new Failure("unauthorized", "Your sign-in has ended. Run `dejabug login`.");
  }
  await next();
};

// Before the throttle, which is for changes to an account and would be spent by every failing command.
api.route("/memory", memory);
api.route("/transfer", transfer);

api.use(async (c, next) => {
  c.header("Cache-Control", "no-store");
  if (c.req.method === "POST") await throttle(c.env, "account-change", c.var.principal.user.id);
  await next();
});

api.get("/me", (c) => {
  const { user, workspace, role, scopes, credentialId, expiresAt } = c.var.principal;
  const expires_at = expiresAt === undefined ? null : new Date(expiresAt);
  return c.json({ email: user.email, workspace: workspace.name, role, scopes, credential: credentialId, expires_at });
});
api.route("/projects", projects);

api.use("/account/*", requireLogin);
api.get("/account/workspaces", async (c) => {
  const places = await placesOf(c.env, c.var.principal.user.id);
  return c.json({ workspaces: places.map(({ name, role }) => ({ name, role })) });
});
api.route("/account/teams", teams);
api.route("/account", credentials);
api.route("/account", account);
