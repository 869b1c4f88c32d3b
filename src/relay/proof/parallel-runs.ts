import { freemem, totalmem } from "node:os";
import { ignoreFailure } from "../../core/failure.ts";
import type { TreeRunner } from "./tree-runner.ts";

const MOST_AT_ONCE = 5;
const MEMORY_SAMPLE_MS = 200;

/** One run in the given copy. Returns false to cancel the runs that have not started. */
export type RunTask = (runner: TreeRunner) => Promise<boolean>;

/** How many runs fit in half of the machine's memory, going by how much free memory fell during this one. */
export async function measureParallelism<T>(run: () => Promise<T>): Promise<{ result: T; atOnce: number }> {
  const before = freemem();
  let least = before;
  const sampling = setInterval(() => {
    least = Math.min(least, freemem());
  }, MEMORY_SAMPLE_MS);
  const result = await run().finally(() => clearInterval(sampling));
  return { result, atOnce: Math.min(MOST_AT_ONCE, Math.floor(totalmem() / 2 / (before - least))) };
}

/**
 * Runs the tasks in several copies at once, and returns whether all returned true. A further copy is made only while a
 * task is still waiting, so a project that is slow to copy gets few.
 */
export async function runInParallel(first: TreeRunner, tasks: RunTask[], atOnce: number): Promise<boolean> {
  const [waiting, forks]: [RunTask[], TreeRunner[]] = [[...tasks], []];
  let isStopped = false;
  const work = async (runner: TreeRunner): Promise<void> => {
    for (let task = waiting.shift(); task && !isStopped; task = waiting.shift()) {
      if (!(await task(runner).catch(ignoreFailure))) isStopped = true;
    }
  };
  const workers = [Promise.allSettled([work(first)])];
  try {
    while (waiting.length > 0 && !isStopped && workers.length < atOnce) {
      const fork = await first.fork().catch(ignoreFailure);
      if (!fork) break;
      forks.push(fork);
      workers.push(Promise.allSettled([work(fork)]));
    }
  } finally {
    await Promise.all(workers);
    // Nobody waits for the copies to be deleted.
    for (const fork of forks) void fork.close().catch(() => {});
  }
  for (const [ending] of await Promise.all(workers)) if (ending.status === "rejected") throw ending.reason;
  return !isStopped;
}
