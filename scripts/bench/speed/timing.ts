import { median, percentile, timed } from "../figures.ts";
import { cpuMs } from "./processes.ts";

export interface Case {
  /** The workerd that answers. */
  pid: number;
  call(): Promise<unknown>;
}

export interface Timing {
  p50: number;
  p99: number;
  cpuMs: number;
  perSecond: number;
}

/**
 * Gives the cases turns for `seconds`, so that all meet the same load. In a turn each client makes `calls` calls. The
 * first quarter is warm-up, and the order is drawn afresh for each round, so that no case always follows another.
 */
export async function inTurns<Name extends string>(
  cases: Record<Name, Case>,
  { seconds = 1, clients = 1, calls = 1 },
): Promise<(name: Name) => Timing> {
  const tallies = Object.entries<Case>(cases).map(([name, each]) => ({ name, ...each, ...blankTally() }));
  const run = async (share: number): Promise<void> => {
    for (const tally of tallies) Object.assign(tally, blankTally());
    for (const end = performance.now() + share * seconds * 1_000; performance.now() < end; ) {
      const order = tallies.map((tally) => ({ tally, lot: Math.random() })).sort((a, b) => a.lot - b.lot);
      for (const { tally } of order) {
        const client = async (): Promise<void> => {
          for (let call = 0; call < calls; call++) tally.times.push((await timed(tally.call)).ms);
        };
        const cpuBefore = cpuMs(tally.pid);
        tally.wall += (await timed(() => Promise.all(Array.from({ length: clients }, client)))).ms;
        tally.cpu += cpuMs(tally.pid) - cpuBefore;
      }
    }
  };
  await run(0.25);
  await run(0.75);
  return (name) => {
    const { times, wall, cpu } = tallies.find((tally) => tally.name === name) ?? blankTally();
    const perSecond = (times.length / wall) * 1_000;
    return { p50: median(times), p99: percentile(times, 0.99), cpuMs: cpu / times.length, perSecond };
  };
}

function blankTally(): { times: number[]; wall: number; cpu: number } {
  return { times: [], wall: 0, cpu: 0 };
}
