import type { Context } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { FailureCode } from "../core/failure.ts";
import { asFailure, bodyOf } from "./failures.ts";
import { discardBody } from "./request-body.ts";

const STATUS: Partial<Record<FailureCode, ContentfulStatusCode>> = {
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  too_large: 413,
  internal: 500,
  unavailable: 503,
  timeout: 504,
};

export async function errorResponse(error: unknown, c: Context): Promise<Response> {
  await discardBody(c.req.raw);
  const failure = asFailure(error, "http");
  if (failure.code === "unauthorized") c.header("WWW-Authenticate", 'Bearer realm="dejabug"');
  if (failure.retryable) c.header("Retry-After", "2");
  return c.json(bodyOf(failure), STATUS[failure.code] ?? 400);
}
