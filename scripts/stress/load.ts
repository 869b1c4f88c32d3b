import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import type { Teardown } from "../../src/host/teardown.ts";
import { audit } from "./audit.ts";
import { Clients } from "./clients.ts";
import { Fleet } from "./fleet.ts";
import { prepareFlood } from "./flood.ts";
import type { Options } from "./options.ts";
import { Random } from "./random.ts";
import { judge, percentile, say } from "./report.ts";
import { type Stack, startStack } from "./stack.ts";
import { populate } from "./tenants.ts";
import { offer } from "./wait.ts";

const MIX = { lookup: 70, debug: 10, report: 8, recall: 6, read: 6 };
const LEAST_LIMIT = 5;
const MEMORY_SAMPLES = 100;
const MOST_SLOWDOWN = 1.5;
const MOST_GROWTH = 1.15;

/** The run is five equal stretches. */
const STRETCHES = ["warming up", "before", "flood", "after", "end"] as const;
type Stretch = (typeof STRETCHES)[number];

export async function load(options: Options, teardown: Teardown): Promise<void> {
  const { workspaces, relays, rate, minutes, seed, short } = options;
  console.log(
    `\nLoad: ${workspaces} workspaces, ${relays} relays, ${rate} calls a second for ${minutes} min, seed ${seed}`,
  );
  // Well above an ordinary workspace's share, and low enough for one machine to both exceed it and serve it.
  const limit = Math.max(LEAST_LIMIT, Math.ceil((4 * rate) / workspaces));
  const stack = await startStack(String(limit), teardown);
  const places = await populate(stack, workspaces, relays);
  const fleet = await Fleet.start(stack, places, teardown);
  const flood = await prepareFlood(stack, limit, teardown);
  const clients = new Clients(places, MIX, new Random(`${seed} load`));

  const [ms, start] = [minutes * 60_000, performance.now()];
  const stretchMs = ms / STRETCHES.length;
  const latencies = STRETCHES.map((): number[] => []);
  const [shed, memory] = await Promise.all([
    // Timed from when it was due, so that a stall counts against every call that it held up.
    offer(rate, ms, async (dueAt) => {
      await clients.act();
      latencies[Math.floor((dueAt - start) / stretchMs)]?.push(performance.now() - dueAt);
    }),
    sampleMemory(stack, ms),
    sleep(STRETCHES.indexOf("flood") * stretchMs).then(() => flood(stretchMs)),
  ]);

  const { outcomes } = clients;
  judge("calls", String(outcomes), "all ok, so no 5xx", outcomes.count(/^ok$/) === outcomes.count(/./));
  judge("calls not started", String(shed), "0", short ? undefined : shed === 0);
  const during = (stretch: Stretch): number[] => latencies[STRETCHES.indexOf(stretch)] ?? [];
  for (const stretch of STRETCHES) {
    const figures = [50, 95, 99].map((rank) => `p${rank} ${percentile(during(stretch), rank / 100).toFixed(1)} ms`);
    say(`latency, ${stretch}`, figures.join(", "));
  }
  const slowdown = percentile(during("flood"), 0.5) / percentile([...during("before"), ...during("after")], 0.5);
  const keptSpeed = short ? undefined : slowdown <= MOST_SLOWDOWN;
  judge("others during the flood", `${slowdown.toFixed(2)} times their p50`, `at most ${MOST_SLOWDOWN}`, keptSpeed);
  for (const [name, samples] of Object.entries(memory)) judgeMemory(name, samples, short);

  await fleet.allServing();
  await audit(stack, clients);
}

/** Resident megabytes. A process that was replaced is not found, which fails the run. */
async function sampleMemory(stack: Stack, ms: number): Promise<Record<string, number[]>> {
  const children = Object.entries(await stack.children()).map(([name, pid]) => ({
    name,
    pid,
    samples: [] as number[],
  }));
  await offer((MEMORY_SAMPLES * 1_000) / ms, ms, async () => {
    for (const { pid, samples } of children) {
      samples.push(Number((await promisify(execFile)("ps", ["-o", "rss=", "-p", String(pid)])).stdout) / 1_024);
    }
  });
  return Object.fromEntries(children.map(({ name, samples }) => [name, samples]));
}

function judgeMemory(name: string, samples: number[], short: boolean): void {
  const size = samples.length / STRETCHES.length;
  const medians = STRETCHES.map((_, index) => percentile(samples.slice(index * size, (index + 1) * size), 0.5));
  const growth = Number(medians.at(-1)) / Number(medians[STRETCHES.indexOf("before")]);
  const figure = `${medians.map(Math.round).join(", ")} MB: the last is ${growth.toFixed(2)} times the second`;
  judge(`memory, ${name}`, figure, `at most ${MOST_GROWTH}`, short ? undefined : growth <= MOST_GROWTH);
}
