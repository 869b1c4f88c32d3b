import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { MemoryEvent } from "../../src/core/memory/events.ts";
import { recollect } from "../../src/core/memory/recollection.ts";
import { applyEvent } from "../../src/core/memory/record.ts";
import { createReporter } from "../ci/support.ts";
import { runCli } from "../support/cli.ts";
import { fakeRelay } from "../support/fake-relay.ts";
import { launchGateway } from "../support/gateway.ts";
import { repository, trace } from "../support/projects.ts";
import { SERVER_URL } from "../support/scratch-database.ts";
import { CLIENTS, newUser } from "../support/users.ts";

let gateway: Awaited<ReturnType<typeof launchGateway>>;
let firstRun: string;
beforeAll(async () => {
  gateway = await launchGateway();
  firstRun = gateway.printed();
});
afterAll(() => gateway.remove());

const everyClient = () => Promise.all(CLIENTS.map((client) => newUser({ gateway, client })));

async function backlogs(...flags: string[]) {
  const { stdout, stderr } = await runCli(["admin", "outbox", "--data", gateway.dataDir, "--json", ...flags]);
  return stdout ? JSON.parse(stdout).backlogs : stderr;
}
const caughtUp = () => expect.poll(backlogs).toEqual([]);

const eventsOf = ({ email }) => `select event from memory_events where event->'by'->>'email' = '${email}' order by seq`;

test("after kill -9 in the middle of writes, nothing acknowledged is missing, and the relay comes back", async () => {
  const devs = await everyClient();
  const relay = await devs[0].relay(repository());
  const acknowledged = devs.map(() => [] as string[]);
  const writers = devs.map(async (dev, index) => {
    for (let n = 0; n < 500; n++) {
      const property = `field${String.fromCharCode(97 + (n % 26), 97 + Math.floor(n / 26))}`;
      await dev.teach(trace(property), `fix for ${property}`);
      acknowledged[index].push(property);
    }
  });
  const stopped = Promise.allSettled(writers);
  await expect.poll(() => acknowledged.every(({ length }) => length >= 5)).toBe(true);
  await gateway.killEverything();
  await gateway.restart();
  await Promise.all(devs.map(({ client }) => client.close()));
  await stopped;

  await relay.said("ready", 2);
  for (const [index, { email }] of devs.entries()) {
    const dev = await newUser({ gateway, email });
    for (const property of acknowledged[index]) {
      expect(await dev.lookup(trace(property))).toMatchObject({ seen_count: 1, fix: { text: `fix for ${property}` } });
    }
  }
  await caughtUp();
  const stored = await gateway.sql(...devs.map(eventsOf));
  for (const [index, rows] of stored.entries()) {
    const fixes = rows.flatMap(({ event }) => event.lesson?.held.text ?? []);
    expect(fixes).toEqual(expect.arrayContaining(acknowledged[index].map((property) => `fix for ${property}`)));
    expect(new Set(fixes).size).toBe(fixes.length);
  }
});

test("with Postgres stopped the loop goes on, even across a crash of workerd, and Postgres catches up unasked", async () => {
  const devs = await everyClient();
  const ci = await createReporter({ gateway });
  const startDatabase = await gateway.stopDatabase();
  for (const errors of [[trace()], []]) await ci.report(1, errors);
  const relay = await devs[0].relay(repository());
  for (const dev of devs) await dev.teach(trace(), "the fix");

  process.kill((await gateway.children()).workerd, "SIGKILL");
  await relay.said("ready", 2);
  for (const dev of devs) await dev.debug(trace(), { expected: "again" });
  const memories = await Promise.all(devs.map((dev) => dev.lookup(trace())));
  expect(memories).toMatchObject(devs.map(() => ({ state: "unproven", seen_count: 2 })));
  expect(await ci.history(trace())).toMatchObject({ status: "flaky" });

  await startDatabase();
  await caughtUp();
  const [projects, ...stored] = await gateway.sql(
    `select name from projects join workspaces w on w.id = workspace_id join users u on u.id = owner_id where email = '${devs[0].email}'`,
    ...devs.map(eventsOf),
  );
  expect(projects).toEqual([{ name: "shop" }]);
  for (const [index, rows] of stored.entries()) {
    const rebuilt = rows.reduce((record, { event }) => applyEvent(record, MemoryEvent.parse(event)), undefined);
    expect(rows).toHaveLength(3);
    expect(memories[index]).toMatchObject(JSON.parse(JSON.stringify(recollect(rebuilt, Date.now()))));
  }
});

test("an event arrives unasked when the gateway is killed during the alarm that was delivering it", async () => {
  const dev = await newUser({ gateway });
  const relay = await fakeRelay(dev, gateway);
  // An answer that nobody collects asks the same alarm for a much later time.
  const abandoned = dev.debug(trace()).catch(() => {});
  const ask = await relay.nextAsk();
  await Promise.all([dev.client.close(), abandoned, sleep(1_000)]);
  const startDatabase = await gateway.stopDatabase();
  relay.reply(ask, { sources: [], unread: [] });
  // The alarm rings within 5 s, and a delivery waits 10 s for Postgres.
  await sleep(6_500);
  await gateway.killEverything();
  if (SERVER_URL) await startDatabase();
  await gateway.restart();

  // Read from Postgres, since asking the object for its backlog would wake it.
  const delivered = () => sleep(6_000).then(() => gateway.sql(eventsOf(dev)));
  await expect.poll(async () => (await delivered())[0].length).toBe(1);
}, 120_000);

test("a key can be stopped while Postgres is down", async () => {
  const dev = await newUser({ gateway });
  const relay = await dev.relay(repository());
  const startDatabase = await gateway.stopDatabase();
  const revocation = runCli(["admin", "revoke-key", dev.key, "--data", gateway.dataDir]);
  expect((await relay.ended).stderr).toContain("revoked");
  await startDatabase();
  expect((await revocation).stderr).toContain("is stopped, but Postgres could not record that");
  await expect.poll(() => dev.lookup(trace()).catch(String)).toMatch(/revoked|401/);
  await caughtUp();
});

test("Postgres gets one log for 200 sends, text with NUL and broken Unicode, and no secret or source", async () => {
  const dev = await newUser({ gateway });
  await Promise.all(Array.from({ length: 200 }, () => dev.debug(trace())));

  const odd = (text: string) => `${text}\0 \ud83d \udc00 \\u0000`;
  const password = "correct-horse-battery";
  const args = {
    project: odd("p"),
    reproCommand: odd("run"),
    expected: odd("ok"),
    filePath: odd("f"),
    codeSnippet: "private source",
  };
  const answer = await dev.debug(odd(`Error: cannot reach postgres://app:${password}@db/app`), args);
  await dev.report(answer, "failed", {
    finalFix: odd("a"),
    actualFix: odd("b"),
    newError: odd("c"),
    toolFeedback: odd("d"),
  });
  await caughtUp();

  const ofUser = `where user_id = (select id from users where email = '${dev.email}')`;
  const [logs, outcomes, events, keys] = await gateway.sql(
    `select id from debug_logs ${ofUser}`,
    `select result from outcomes ${ofUser}`,
    eventsOf(dev),
    `select * from api_keys ${ofUser}`,
  );
  expect([logs.length, outcomes, keys.length]).toEqual([2, [{ result: "failed" }], 1]);
  const everything = JSON.stringify([events, keys]) + readFileSync(join(gateway.dataDir, "gateway.log"), "utf8");
  for (const secret of [password, "private source", dev.key.slice(24)]) expect(everything).not.toContain(secret);
});

test("an event that Postgres rejects is parked and reported, holds up no other, and can be sent again", async () => {
  const dev = await newUser({ gateway });
  await gateway.sql("alter table debug_logs add constraint picky check (headline not like '%poison%')");
  await Promise.all(["before", "poison", "after", "later"].map((property) => dev.debug(trace(property))));
  await expect.poll(backlogs).toMatchObject([{ waiting: 0, parked: 1 }]);
  expect(readFileSync(join(gateway.dataDir, "gateway.log"), "utf8")).toContain("outbox_parked");

  const [delivered] = await gateway.sql(eventsOf(dev), "alter table debug_logs drop constraint picky");
  expect(delivered).toHaveLength(3);
  expect(await backlogs("--retry")).toEqual([]);
});

test("only the first run makes an owner and shows a key, which goes on working", async () => {
  const [key] = firstRun.match(/djb_\w+/) ?? [];
  expect(firstRun).toContain(`${gateway.url}/mcp`);
  await gateway.killEverything();
  await gateway.restart();
  expect(gateway.printed()).not.toContain("djb_");

  const response = await fetch(`${gateway.url}/mcp`, {
    method: "POST",
    headers: {
      Authorization: `Bearer ${key}`,
      "Content-Type": "application/json",
      Accept: "application/json, text/event-stream",
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" }),
  });
  expect(await response.text()).toContain("lookup_error");
});
