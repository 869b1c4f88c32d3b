import type { Context } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { Failure, type FailureCode } from "../../core/failure.ts";
import { logDefect } from "../../core/log.ts";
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

/** The boundary between expected failures, which are shown, and defects, which are logged and not shown. */
export function asFailure(error: unknown, where: string, requestId?: string): Failure {
  if (error instanceof Failure) return error;
  logDefect(where, error, requestId);
  const under = requestId ? ` under the request id ${requestId}` : "";
  return new Failure("internal", `The gateway met a fault of its own, and has logged it for its operator${under}.`);
}

export class Throttled extends Failure {
  /** For the `Retry-After` header. */
  readonly seconds: number;

  constructor(seconds: number, reason = "There have been too many attempts.") {
    const wait = seconds > 90 ? `${Math.ceil(seconds / 60)} minutes` : `${seconds} s`;
    super("rate_limited", `${reason} Try again in ${wait}.`);
    this.seconds = seconds;
  }
}

export function toErrorBody({ code, message, retryable }: Failure): {
  error: Pick<Failure, "code" | "message" | "retryable">;
} {
  return { error: { code, message, retryable } };
}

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
