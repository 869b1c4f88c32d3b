import { logDefect } from "../../durable-objects/support/log.ts";
import { Failure } from "../core/failure.ts";

/** The boundary between expected failures, which are shown, and defects, which are logged and not shown. */
export function asFailure(error: unknown, where: string): Failure {
  if (error instanceof Failure) return error;
  logDefect(where, error);
  return new Failure("internal", "The gateway met a fault of its own, and has logged it for its operator.");
}

export function bodyOf({ code, message, retryable }: Failure): {
  error: Pick<Failure, "code" | "message" | "retryable">;
} {
  return { error: { code, message, retryable } };
}
