import { setTimeout as sleep } from "node:timers/promises";
import { send } from "../../src/client/http.ts";
import type { Teardown } from "../../src/host/teardown.ts";
import { audit } from "./audit.ts";
import { Clients } from "./clients.ts";
import { Fleet } from "./fleet.ts";
import type { Options } from "./options.ts";
import { Random } from "./random.ts";
import { judge, say, Tally } from "./report.ts";
import { type Stack, startStack } from "./stack.ts";
import { populate } from "./tenants.ts";
import { until } from "./wait.ts";

/** Few, so that writers meet on one error. */
const WORKSPACES = 3;
const RELAYS = 4;
const WRITERS = 8;
const MIX = { lookup: 20, debug: 40, report: 35, recall: 0, read: 5 };
/** A fault waits for this many more writes to be acknowledged, so that it strikes a gateway at work. */
const WRITES_BETWEEN = 10;

/** What a caller may be told while something is down. */
const EXPECTED = /^(?:ok|not connected|no answer|unavailable|timeout|no_relay|HTTP 503)$/;

type Fault = [name: string, cause: () => unknown];

export async function faults({ kills, seed }: Options, teardown: Teardown): Promise<void> {
  console.log(`\nFaults: ${kills} kills under ${WRITERS} writers, seed ${seed}`);
  const stack = await startStack("none", teardown);
  const places = await populate(stack, WORKSPACES, RELAYS);
  const fleet = await Fleet.start(stack, places, teardown);
  const clients = new Clients(places, MIX, new Random(`${seed} calls`));
  const random = new Random(`${seed} faults`);

  let isWriting = true;
  const writers = Array.from({ length: WRITERS }, async () => {
    while (isWriting) if ((await clients.act()) !== "ok") await sleep(100);
  });
  const acknowledged = (): number => clients.history.writes.filter(({ acknowledgedAt }) => acknowledgedAt).length;
  const caused = new Tally();
  const strike = async ([name, cause]: Fault): Promise<void> => {
    const enough = acknowledged() + WRITES_BETWEEN;
    await until("writes are acknowledged again", () => acknowledged() >= enough);
    await sleep(random.below(300));
    await cause();
    caused.add(name);
  };

  const [killings, disruptions] = [
    random.deal(killsOf(stack, random)),
    random.deal(disruptionsOf(stack, fleet, random)),
  ];
  for (let kill = 1; kill <= kills; kill++) {
    await strike(disruptions.next().value);
    await strike(killings.next().value);
    // The delay lasts through the kill, which so finds deliveries half done.
    stack.databaseLink.delayMs = 0;
    if (kill % 10 === 0) say(`after ${kill} kills`, `${acknowledged()} writes acknowledged`);
  }
  isWriting = false;
  await Promise.all(writers);
  await fleet.allServing();

  say("faults", String(caused));
  const { outcomes } = clients;
  judge("calls", String(outcomes), "each ok, or failed as an outage", outcomes.count(EXPECTED) === outcomes.count(/./));
  await audit(stack, clients);
}

function killsOf(stack: Stack, random: Random): Fault[] {
  const workerd: Fault = ["workerd killed", () => killChild(stack, "workerd")];
  const postgres: Fault = [
    "Postgres killed",
    async () => {
      await stack.postgres.kill();
      await sleep(random.below(1_000));
      await stack.postgres.start();
    },
  ];
  return [
    workerd,
    workerd,
    workerd,
    postgres,
    postgres,
    ["database process killed", () => killChild(stack, "database")],
  ];
}

function disruptionsOf({ databaseLink }: Stack, fleet: Fleet, random: Random): Fault[] {
  const delay = async (): Promise<void> => {
    databaseLink.delayMs = 50 + random.below(450);
    await sleep(1_000);
  };
  return [
    ["database link cut", () => databaseLink.cut(200 + random.below(1_500))],
    ["database link delayed", delay],
    ["relays' sockets cut", () => fleet.link.cut(random.below(300))],
    ["relays killed", () => fleet.killOne(random)],
  ];
}

/** The gateway starts it again by itself. */
async function killChild(stack: Stack, name: "workerd" | "database"): Promise<void> {
  const pid = (await stack.children())[name];
  if (!pid) throw new Error(`The gateway's data folder names no ${name} process.`);
  process.kill(pid, "SIGKILL");
  await until(`${name} is running again`, async () => {
    const isReplaced = (await stack.children())[name] !== pid;
    return isReplaced && (await send(stack.admin, "/health", {}, undefined)).status === 200;
  });
}
