import type { Context } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { Failure, FailureCode } from "../../core/failure.ts";
import { asFailure, Throttled, toErrorBody } from "./failures.ts";
import { discardBody } from "./request-body.ts";

const STATUS: Partial<Record<FailureCode, ContentfulStatusCode>> = {
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  too_large: 413,
  rate_limited: 429,
  limit_reached: 429,
  internal: 500,
  unavailable: 503,
  timeout: 504,
};

/** Sets the status and headers for whatever was thrown. The body is the caller's: JSON, OAuth's JSON or a page. */
export async function setErrorStatus(error: unknown, c: Context): Promise<Failure> {
  await discardBody(c.req.raw);
  const failure = asFailure(error, "http", c.get("requestId"));
  c.set("failureCode", failure.code);
  c.status(STATUS[failure.code] ?? 400);
  if (failure.retryable) c.header("Retry-After", String(failure instanceof Throttled ? failure.seconds : 2));
  return failure;
}

export async function errorResponse(error: unknown, c: Context): Promise<Response> {
  return c.json(toErrorBody(await setErrorStatus(error, c)));
}
