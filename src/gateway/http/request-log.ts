import type { MiddlewareHandler } from "hono";
import { matchedRoutes } from "hono/route";
import { log } from "../../core/log.ts";
import type { AppEnv } from "./env.ts";

export const REQUEST_ID_HEADER = "X-Request-Id";

/** Gives each request an id, and logs those that fail. An id that the caller sent is untrusted, and ignored. */
export const identifyRequest: MiddlewareHandler<AppEnv> = async (c, next) => {
  const request = crypto.randomUUID();
  const startedAt = Date.now();
  c.set("requestId", request);
  await next();

  const { status, headers } = c.res;
  // A WebSocket's response is the hub's, and its headers are frozen.
  if (status !== 101) headers.set(REQUEST_ID_HEADER, request);
  if (status < 400) return;
  log("request_failed", {
    request,
    method: c.req.method,
    // The pattern, because a path can hold a user's text or a link's secret.
    route: matchedRoutes(c).findLast(({ path }) => path !== "/*")?.path,
    status,
    code: c.get("failureCode"),
    ms: Date.now() - startedAt,
    workspace: c.get("principal")?.workspace.id,
  });
};
