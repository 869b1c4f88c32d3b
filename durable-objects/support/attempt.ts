import * as z from "zod";
import { FAILURE_CODES, Failure } from "../../src/core/failure.ts";

/** A `Failure` that an object threw, as when it has been deleted. It crosses RPC without its class. */
const ThrownFailure = z.object({ name: z.literal("Failure"), code: z.enum(FAILURE_CODES), message: z.string() });

const FIRST_BACKOFF_MS = 125;

/** Calls an object, with retries. A stub that has thrown stays broken, so `call` must make a new one each time. */
export async function callWithRetry<T>(
  attempts: number,
  call: () => T,
  backoffMs = FIRST_BACKOFF_MS,
): Promise<Awaited<T>> {
  try {
    return await call();
  } catch (cause) {
    const thrown = ThrownFailure.safeParse(cause);
    if (thrown.success) throw new Failure(thrown.data.code, thrown.data.message);
    const hasFlag = (flag: string): boolean => cause instanceof Error && Reflect.get(cause, flag) === true;
    if (!hasFlag("retryable") && !hasFlag("overloaded")) throw cause;
    if (attempts === 1 || hasFlag("overloaded")) {
      throw new Failure("unavailable", "The gateway is busy or restarting. Try again shortly.", { cause });
    }
    await scheduler.wait(backoffMs * (0.5 + Math.random()));
    return callWithRetry(attempts - 1, call, backoffMs * 2);
  }
}
