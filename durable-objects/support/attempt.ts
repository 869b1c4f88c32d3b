import { Failure } from "../../src/core/failure.ts";

/** A stub that has thrown stays broken, so each attempt makes a new one. */
export async function attempt<T>(attempts: number, call: () => T): Promise<Awaited<T>> {
  try {
    return await call();
  } catch (cause) {
    const flagged = (flag: string): boolean => cause instanceof Error && Reflect.get(cause, flag) === true;
    if (!flagged("retryable") && !flagged("overloaded")) throw cause;
    if (attempts === 1 || flagged("overloaded")) {
      throw new Failure("unavailable", "The gateway is busy or restarting. Try again shortly.", { cause });
    }
    await scheduler.wait(50 + Math.random() * 150);
    return attempt(attempts - 1, call);
  }
}
