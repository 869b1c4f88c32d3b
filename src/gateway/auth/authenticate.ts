import type { Context, MiddlewareHandler } from "hono";
import { Failure } from "../../core/failure.ts";
import { OAUTH_PATHS } from "../../core/oauth/paths.ts";
import { ACCOUNT_SCOPE, SCOPES } from "../../core/principal.ts";
import { getGatewayOrigin, parseResource } from "../http/addresses.ts";
import type { AppEnv } from "../http/env.ts";
import { askGate, authenticateToken } from "../services/auth/credentials.ts";
import { secretsMatch } from "../services/auth/seal.ts";
import { type Caller, createCaller } from "../services/caller.ts";

export const authenticate: MiddlewareHandler<AppEnv> = async (c, next) => {
  const token = bearerToken(c.req.raw);
  if (!token) throw challenge(c, "Sign in with OAuth, or send an API key in the header `Authorization: Bearer KEY`.");
  const result = await authenticateToken(c.env, token, getGatewayOrigin(c), c.req.path);
  if ("refusal" in result) throw challenge(c, result.refusal, "invalid_token");
  c.set("principal", result);
  await next();
};

/** After `authenticate`: admits only the token of `dejabug login`. */
export const requireLogin: MiddlewareHandler<AppEnv> = async (c, next) => {
  const { scopes, workspace, credentialId } = c.var.principal;
  if (!scopes.includes(ACCOUNT_SCOPE)) {
    throw new Failure("forbidden", "A key or a connected client cannot manage your account. Run `dejabug login`.");
  }
  // A change to an account outlasts the login, so the cached answer that serves a tool call is not enough.
  if (!(await askGate(c.env, workspace.id, credentialId))) {
    throw new Failure("unauthorized", "Your sign-in has ended. Run `dejabug login`.");
  }
  await next();
};

export const requireAdmin: MiddlewareHandler<AppEnv> = (c, next) => {
  const expected = c.env.DEJABUG_ADMIN_TOKEN;
  if (!expected) throw new Failure("forbidden", "The admin routes are off: this gateway has no DEJABUG_ADMIN_TOKEN.");
  if (!secretsMatch(bearerToken(c.req.raw) ?? "", expected)) {
    c.header("WWW-Authenticate", "Bearer");
    throw new Failure("unauthorized", "That is not this gateway's admin token.");
  }
  return next();
};

/** After `authenticate`. */
export function getCaller(c: Context<AppEnv>): Caller {
  return createCaller(c.env, c.var.principal);
}

/** RFC 6750 §2.1. The scheme is case-insensitive. */
export function bearerToken(request: Request): string | undefined {
  return /^Bearer +(\S+)$/i.exec(request.headers.get("Authorization") ?? "")?.[1];
}

/** RFC 9728 §5.1. This header is what makes a client start its sign-in. */
function challenge(c: Context<AppEnv>, message: string, error?: string): Failure {
  const origin = getGatewayOrigin(c);
  const path = parseResource(c, origin + c.req.path) ? new URL(c.req.url).pathname : "";
  const fields = `resource_metadata="${origin}${OAUTH_PATHS.resourceMetadata}${path}", scope="${SCOPES.join(" ")}"`;
  c.header("WWW-Authenticate", `Bearer ${error ? `error="${error}", ` : ""}${fields}`);
  return new Failure("unauthorized", message);
}
