import { setImmediate as nextTurn } from "node:timers/promises";

const TURN_MS = 10;

let turnStarted = 0;

/**
 * Lets the event loop run if it has waited long. Thousands of small files are handled with synchronous calls and this
 * between them, since a trip to the thread pool costs more than such a call does.
 */
export async function pause(): Promise<void> {
  if (performance.now() - turnStarted < TURN_MS) return;
  await nextTurn();
  turnStarted = performance.now();
}
