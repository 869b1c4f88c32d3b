import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, inject, test } from "vitest";
import { fakeRelay } from "../support/fake-relay.ts";
import { repository, trace } from "../support/projects.ts";
import { rawDebugCall } from "../support/raw-call.ts";
import { afterDoubleSendWindow, CLIENTS, newUser, unique } from "../support/users.ts";

test.each(CLIENTS)("200 identical calls at once from the %s make one log and one sighting", async (client) => {
  const dev = await newUser({ client });
  const relay = await dev.relay(repository());
  const answers = await Promise.all(Array.from({ length: 200 }, () => dev.debug(trace())));

  expect(new Set(answers.map(({ debug_log_id }) => debug_log_id)).size).toBe(1);
  expect(answers.filter(({ cached }) => !cached)).toHaveLength(1);
  expect((await dev.lookup(trace())).seen_count).toBe(1);
  expect(relay.printed.stdout.match(/for an error/g)).toHaveLength(1);
});

test("a later repeat, a teammate's call and another project's call are each fresh", async () => {
  const team = unique("team");
  const [dev, teammate] = [await newUser({ team }), await newUser({ team })];
  const first = await dev.debug(trace(), { project: "a" });
  const others = [await teammate.debug(trace(), { project: "a" }), await dev.debug(trace(), { project: "b" })];
  await afterDoubleSendWindow();
  others.push(await dev.debug(trace(), { project: "a" }));

  for (const other of others) expect([other.cached, other.debug_log_id === first.debug_log_id]).toEqual([false, false]);
  expect((await dev.lookup(trace(), { project: "a" })).seen_count).toBe(3);
});

test.each(CLIENTS)("the answer also waits when the %s gives up and closes politely", async (client) => {
  const dev = await newUser({ client });
  const relay = await fakeRelay(dev);
  const abandoned = dev.debug(trace()).catch(() => "abandoned");
  const ask = await relay.nextAsk();
  await dev.client.close();
  expect(await abandoned).toBe("abandoned");
  await sleep(1_000);
  relay.reply(ask, { sources: [], unread: [] });

  await afterDoubleSendWindow();
  expect(await (await newUser({ email: dev.email })).debug(trace())).toMatchObject({ cached: true });
});

test("the work outlives a caller whose connection is reset, and its answer waits for the retry", async () => {
  const dev = await newUser();
  const relay = await fakeRelay(dev);
  const socket = rawDebugCall(inject("gateway").url, dev.key, trace());

  const ask = await relay.nextAsk();
  await once(socket.resetAndDestroy(), "close");
  await sleep(300);
  relay.reply(ask, { sources: [], unread: [] });
  await expect.poll(async () => (await dev.lookup(trace())).seen_count).toBe(1);

  await afterDoubleSendWindow();
  expect(await dev.debug(trace())).toMatchObject({ cached: true });
  expect((await dev.lookup(trace())).seen_count).toBe(1);
});
