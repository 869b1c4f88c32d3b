import type { Row } from "../figures.ts";
import type { Billed, Bills } from "./billed.ts";

/** Dollars a million, and Neon's for a compute unit's hour. */
const PRICE = { workerRequest: 0.3, objectRequest: 0.15, gbSecond: 12.5, rowRead: 0.001, rowWritten: 1, cuHour: 0.106 };
const OBJECT_GB = 0.128;
const HIBERNATES_AFTER_S = 10;

// Assumed, not measured. The seconds allow for a round trip to a laptop, and for a delivery to Postgres.
const DAYS = 22;
const DAILY: Record<keyof Bills, number> = { hit: 30, miss: 20, debug: 20, report: 10, relay: 10 };
const OBJECT_SECONDS: Record<keyof Bills, number> = { hit: 0.15, miss: 0.02, debug: 1, report: 0.2, relay: 0.2 };
/** A relay's answers arrive as socket messages, here priced as whole requests. Pings wake nothing. */
const SOCKET_MESSAGES: Record<keyof Bills, number> = { hit: 1, miss: 0, debug: 3, report: 0, relay: 2 };
const PEAK_TO_MEAN = 3;
const FLEETS = [
  { developers: 10, computeUnits: 0.25, hours: 220 },
  { developers: 1_000, computeUnits: 0.5, hours: 730 },
  { developers: 100_000, computeUnits: 4, hours: 730 },
];
const KINDS = ["hit", "miss", "debug", "report", "relay"] as const;

/** A month at list prices, with no allowance taken off. */
export function costRows(bills: Bills): Row[] {
  return FLEETS.map(({ developers, computeUnits, hours }) => {
    const millions = (each: (kind: keyof Bills) => number): number =>
      (KINDS.reduce((sum, kind) => sum + DAILY[kind] * each(kind), 0) * DAYS * developers) / 1e6;
    const used = (field: keyof Billed): number => millions((kind) => bills[kind][field]);
    const objectRequests = used("objectRequests") + millions((kind) => SOCKET_MESSAGES[kind]);
    const dollars = {
      "Worker requests": millions(() => 1) * PRICE.workerRequest,
      "Object requests": objectRequests * PRICE.objectRequest,
      "Object duration": millions((kind) => OBJECT_SECONDS[kind]) * OBJECT_GB * PRICE.gbSecond,
      "Rows read": used("rowsRead") * PRICE.rowRead,
      "Rows written": used("rowsWritten") * PRICE.rowWritten,
      Neon: computeUnits * hours * PRICE.cuHour,
    };
    const total = Object.values(dollars).reduce((sum, part) => sum + part);
    // Every call wakes the hub, the gate and a memory, and none is awake already.
    const idle = millions(() => 3 * HIBERNATES_AFTER_S) * OBJECT_GB * PRICE.gbSecond;
    const parts = Object.entries({ ...dollars, Total: total, "With idle time": total + idle });
    return {
      Developers: developers,
      "Peak calls/s": (((millions(() => 1) * 1e6) / (DAYS * 8 * 3_600)) * PEAK_TO_MEAN).toFixed(1),
      ...Object.fromEntries(parts.map(([name, amount]) => [name, `$${amount.toFixed(2)}`])),
    };
  });
}
