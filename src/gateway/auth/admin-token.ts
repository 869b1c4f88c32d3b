import type { MiddlewareHandler } from "hono";
import { Failure } from "../../core/failure.ts";
import type { AppEnv } from "../http/env.ts";
import { secretsMatch } from "../services/auth/seal.ts";
import { bearerToken } from "./bearer.ts";

export const requireAdmin: MiddlewareHandler<AppEnv> = (c, next) => {
  const expected = c.env.DEJABUG_ADMIN_TOKEN;
  if (!expected) throw new Failure("forbidden", "The admin routes are off: this gateway has no DEJABUG_ADMIN_TOKEN.");
  if (!secretsMatch(bearerToken(c.req.raw) ?? "", expected)) {
    c.header("WWW-Authenticate", "Bearer");
    throw new Failure("unauthorized", "That is not this gateway's admin token.");
  }
  return next();
};
