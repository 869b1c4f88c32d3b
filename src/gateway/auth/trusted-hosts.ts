import { localhostAllowedHostnames, validateHostHeader, validateOriginHeader } from "@modelcontextprotocol/server";
import type { MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import { Failure } from "../../core/failure.ts";
import type { AppEnv, Env } from "../http/env.ts";
import { REQUEST_ID_HEADER } from "../http/request-log.ts";

/** Stops DNS rebinding (MCP, "Streamable HTTP"). */
export const requireTrustedHost: MiddlewareHandler<AppEnv> = (c, next) => {
  if (validateHostHeader(c.req.header("Host"), listHostnames(c.env)).ok) return next();
  const advice = "Its operator names it with --public-url or DEJABUG_PUBLIC_URL.";
  throw new Failure("forbidden", `This gateway does not answer to that Host. ${advice}`);
};

const allowCaller = cors({
  origin: (origin) => origin,
  allowMethods: ["GET", "POST", "DELETE"],
  exposeHeaders: ["WWW-Authenticate", "Retry-After", REQUEST_ID_HEADER],
  maxAge: 7_200,
});

/** Stops web pages that call the gateway from a visitor's browser, and lets the allowed ones read its answers. */
export const requireTrustedOrigin: MiddlewareHandler<AppEnv> = (c, next) => {
  const origin = c.req.header("Origin");
  if (origin === undefined) return next();
  const listed = c.env.DEJABUG_ALLOWED_ORIGINS?.split(",").map((entry) => URL.parse(entry.trim())?.origin);
  if (validateOriginHeader(origin, listHostnames(c.env)).ok || (listed?.includes(origin) && origin !== "null")) {
    return allowCaller(c, next);
  }
  const advice = "Its operator can add it to DEJABUG_ALLOWED_ORIGINS.";
  throw new Failure("forbidden", `That Origin may not call this gateway. ${advice}`);
};

function listHostnames({ DEJABUG_PUBLIC_URL }: Env): string[] {
  return [...localhostAllowedHostnames(), ...(DEJABUG_PUBLIC_URL ? [new URL(DEJABUG_PUBLIC_URL).hostname] : [])];
}
