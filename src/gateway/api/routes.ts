import { Hono } from "hono";
import { requireLogin } from "../auth/authenticate.ts";
import type { AppEnv } from "../http/env.ts";
import { throttle } from "../services/auth/throttle.ts";
import { account } from "./account.ts";
import { memory } from "./memory.ts";
import { projects } from "./projects.ts";
import { teams } from "./teams.ts";
import { transfer } from "./transfer.ts";

/** What the `dejabug` command calls. The caller is already authenticated. */
export const api = new Hono<AppEnv>();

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
api.route("/account/teams", teams);
api.route("/account", account);
