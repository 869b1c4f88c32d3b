import type { Row } from "../figures.ts";
import { checkedHit, commonMiss, debug, floorCall, hit, miss, type Subject } from "./calls.ts";
import type { Server } from "./processes.ts";
import { withRelay } from "./subjects.ts";
import { inTurns, type Timing } from "./timing.ts";

interface Bench {
  floor: Server;
  gateway: Server;
  small: Subject;
  large: Subject;
  seconds: number;
}

/** Each ratio is between cases that took turns with each other. */
export async function measureRatios({ floor: server, gateway, small, large, seconds }: Bench): Promise<Row[]> {
  const floor = { pid: server.pid, call: () => floorCall({ url: server.url, key: large.key }, large) };
  const stateless = { ...large, isStateless: true };
  const newFloor = { pid: server.pid, call: () => floorCall({ ...stateless, url: server.url }, large) };
  const on = (subject: Subject, call: (subject: Subject) => Promise<unknown>) => ({
    pid: gateway.pid,
    call: () => call(subject),
  });
  const lookups = { floor, hit: on(large, hit) };

  // First, since it also makes enough calls for V8 to optimise both Workers.
  const many = await inTurns(lookups, { seconds, clients: 16, calls: 10 });
  const misses = { miss: on(large, miss), fewMiss: on(small, miss) };
  const one = await inTurns({ ...lookups, ...misses, fewHit: on(small, hit) }, { seconds, calls: 10 });
  const harder = { floor, newFloor, newHit: on(stateless, hit), miss: on(large, commonMiss) };
  const hard = await inTurns(harder, { seconds, calls: 10 });
  const relayed = await withRelay(large, async () => ({
    hit: await inTurns({ floor, hit: on(large, checkedHit) }, { seconds: seconds / 4, calls: 10 }),
    debug: await inTurns({ floor, debug: on(large, debug) }, { seconds: seconds / 2, calls: 10 }),
  }));
  const share = many("hit").perSecond / many("floor").perSecond;
  return [
    latency("Hit, to the floor", one("hit"), one("floor"), 1.5),
    {
      ...row("Hit with 16 clients, to the floor", many("hit"), many("floor"), share),
      Measured: `${many("hit").perSecond.toFixed(0)}/s`,
      Against: `${many("floor").perSecond.toFixed(0)}/s`,
      Target: `at least 0.6${share >= 0.6 ? "" : " MISSED"}`,
    },
    latency("Miss with similar, to the floor", one("miss"), one("floor"), 3),
    latency(`Hit, ${large.size} to ${small.size} errors`, one("hit"), one("fewHit"), 1.5),
    latency(`Miss, ${large.size} to ${small.size} errors`, one("miss"), one("fewMiss"), 1.5),
    latency("Hit in revision 2026-07-28, to the floor in it", hard("newHit"), hard("newFloor"), 1.5),
    latency("Miss of only common words, to the floor", hard("miss"), hard("floor"), 3),
    latency("Hit with the relay's check, to the floor", relayed.hit("hit"), relayed.hit("floor")),
    latency("debug_error, to the floor", relayed.debug("debug"), relayed.debug("floor"), 15),
  ];
}

function latency(what: string, measured: Timing, against: Timing, most?: number): Row {
  const ratio = measured.p50 / against.p50;
  const target = most ? `at most ${most}${ratio <= most ? "" : " MISSED"}` : "none";
  return { ...row(what, measured, against, ratio), Target: target };
}

function row(what: string, measured: Timing, against: Timing, ratio: number): Row {
  return {
    Call: what,
    Measured: `${measured.p50.toFixed(2)} ms`,
    Against: `${against.p50.toFixed(2)} ms`,
    "p99, ms": measured.p99.toFixed(1),
    "CPU, ms": `${measured.cpuMs.toFixed(2)} to ${against.cpuMs.toFixed(2)}`,
    Ratio: ratio.toFixed(2),
  };
}
