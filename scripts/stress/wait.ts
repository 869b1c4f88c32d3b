import { setTimeout as sleep } from "node:timers/promises";
import { getErrorMessage } from "../../src/core/failure.ts";

const PATIENCE_MS = 180_000;

/** Polls until `check` gives something. A check that throws counts as not yet. */
export async function until<T>(what: string, check: () => T | Promise<T>, everyMs = 100): Promise<NonNullable<T>> {
  let lastError = "";
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(everyMs)) {
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      lastError = getErrorMessage(error);
    }
  }
  throw new Error(`Gave up waiting until ${what}. ${lastError}`);
}

/** Maps, four at a time. */
export async function inLanes<T, U>(items: T[], work: (item: T) => Promise<U>): Promise<U[]> {
  const [queue, results]: [ArrayIterator<[number, T]>, U[]] = [items.entries(), []];
  const lane = async (): Promise<void> => {
    for (const [index, item] of queue) results[index] = await work(item);
  };
  await Promise.all(Array.from({ length: 4 }, lane));
  return results;
}

/** So that a gateway which has stopped answering cannot make the run grow without bound. */
const MOST_IN_FLIGHT = 500;

/**
 * Starts calls on a fixed schedule, whether or not earlier ones have been answered, and tells each when it was due.
 * Gives how many it had no room to start.
 */
export async function offer(rate: number, ms: number, call: (dueAt: number) => Promise<unknown>): Promise<number> {
  const [start, running] = [performance.now(), new Set<Promise<unknown>>()];
  let shed = 0;
  for (let dueAt = start; dueAt < start + ms; dueAt += 1_000 / rate) {
    if (dueAt > performance.now()) await sleep(dueAt - performance.now());
    if (running.size >= MOST_IN_FLIGHT) {
      shed++;
      continue;
    }
    const started: Promise<unknown> = call(dueAt).finally(() => running.delete(started));
    running.add(started);
  }
  await Promise.all(running);
  return shed;
}
