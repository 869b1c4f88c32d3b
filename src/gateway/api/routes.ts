import { type Handler, Hono } from "hono";
import { Failure } from "../../core/failure.ts";
import { bearerToken, requireLogin } from "../auth/authenticate.ts";
import { getGatewayOrigin } from "../http/addresses.ts";
import type { AppEnv } from "../http/env.ts";
import { throttle } from "../services/auth/throttle.ts";
import { requireBinding, requireScope } from "../services/caller.ts";
import { acceptRelay } from "../services/relays/relays.ts";
import { account } from "./account.ts";
import { memory } from "./memory.ts";
import { projects } from "./projects.ts";
import { teams } from "./teams.ts";
import { transfer } from "./transfer.ts";

export const connectRelay: Handler<AppEnv> = async (c) => {
  const { principal } = c.var;
  if (c.req.header("Upgrade")?.toLowerCase() !== "websocket") {
    const message = "This route takes a WebSocket from `dejabug relay`. A proxy must pass Upgrade on.";
    throw new Failure("invalid_argument", message);
  }
  requireScope(principal, "relay", "A relay");
  // Refused before the hello, so that not even its name reaches the wrong workspace.
  requireBinding(principal, c.req.query("workspace"));

  const response = await acceptRelay(c.env, principal, bearerToken(c.req.raw) ?? "", getGatewayOrigin(c));
  // An object's headers are frozen, and a refusal is still to be given its request id.
  return response.webSocket ? response : new Response(response.body, response);
};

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
