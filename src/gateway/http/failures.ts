import { Failure } from "../../core/failure.ts";
import { logDefect } from "../../core/log.ts";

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
