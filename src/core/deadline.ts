import { Failure } from "./failure.ts";

/** Stops waiting after `ms`. The work itself is not cancelled. */
export async function withDeadline<T>(work: Promise<T>, ms: number, message: string): Promise<T> {
  const boxed = work.then((value) => ({ value }));
  const finished = await withinDeadline(boxed, ms);
  if (!finished) throw new Failure("timeout", message);
  return finished.value;
}

/** Like `withDeadline`, but returns undefined when the time is up. */
export async function withinDeadline<T>(work: Promise<T>, ms: number): Promise<T | undefined> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const expired = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), ms);
  });
  try {
    return await Promise.race([work, expired]);
  } finally {
    if (timer !== undefined) clearTimeout(timer);
  }
}
