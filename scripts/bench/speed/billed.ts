// What Cloudflare would bill for each call. A wrapper around the built Worker sums the SQL cursors' own counters, and
// adds a row for each key written, and a row and a request for each alarm set. Calls are far enough apart that each
// pays for its own authentication and its own alarm.

import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { IS_TINY } from "../figures.ts";
import { checkedHit, debug, miss, report, type Subject } from "./calls.ts";
import { post } from "./client.ts";
import { withRelay } from "./subjects.ts";

const CALLS = IS_TINY ? 1 : 3;
/** Longer than a key is trusted and than the outbox's alarm, so each call pays for both, as a developer's does. */
const QUIET_MS = IS_TINY ? 0 : 5_500;

const Billed = z.object({ objectRequests: z.number(), rowsRead: z.number(), rowsWritten: z.number() });
export type Billed = z.infer<typeof Billed>;
export type Bills = Record<"hit" | "miss" | "debug" | "report" | "relay", Billed>;

/** What each kind of call uses on the metered Worker, with a relay connected and with the work that follows it. */
export async function measureBills(subject: Subject): Promise<Bills> {
  const read = async (): Promise<Billed> => Billed.parse(JSON.parse(await post(subject, "/bench/meter", {})));
  const meanOf = async (call: () => Promise<unknown>, calls = CALLS): Promise<Billed> => {
    await read();
    for (let made = 0; made < calls; made++) await call().then(() => sleep(QUIET_MS));
    const { objectRequests, rowsRead, rowsWritten } = await read();
    return { objectRequests: objectRequests / calls, rowsRead: rowsRead / calls, rowsWritten: rowsWritten / calls };
  };

  // The meter is attached when a project's memory first wakes.
  await miss(subject);
  const relay = await meanOf(() => withRelay(subject, async () => {}), 1);
  return withRelay(subject, async () => {
    const answers: string[] = [];
    await sleep(QUIET_MS);
    return {
      relay,
      hit: await meanOf(() => checkedHit(subject), 1),
      miss: await meanOf(() => miss(subject), 1),
      debug: await meanOf(async () => answers.push(await debug(subject))),
      report: await meanOf(() => report(subject, answers.pop() ?? "")),
    };
  });
}
