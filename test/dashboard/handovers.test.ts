import { expect, test } from "vitest";
import { admin } from "../journal/support/storage.ts";
import { trace } from "../support/projects.ts";
import { card, post, reportRun } from "./ci-support.ts";
import { member } from "./support.ts";

const SHOP = { project: "acme/shop" };

test("each way of being handed a fix counts, once for each person, also at the storage limit", async () => {
  const [dev, outsider] = [await member(), await member()];
  const mate = await member({ team: dev.team });
  await reportRun(dev, "first", []);
  const ways = ["lookup", "hook", "run", "ci", "debug", "full", "fullDebug"];
  for (const name of [...ways, "shown", "failed"]) await dev.agent.teach(trace(name), `guard ${name}`, SHOP);

  const shown = await post(dev, "lookup", { text: trace("shown"), withRetracted: true });
  expect(shown.state).toBe("confirmed");
  const { url } = await post(dev, "lookup", { text: trace("failed"), withRetracted: true });
  const { body } = (await dev.open(url)).form("Retract");
  body.set("held", "no");
  await dev.open(`${url}/verdict`, { method: "POST", body });
  expect((await dev.agent.lookup(trace("failed"), SHOP)).state).toBe("anti_pattern");
  expect((await dev.agent.lookup(trace("unknown"), SHOP)).state).toBe("unseen");

  const before = await dev.agent.lookup(trace("lookup"), SHOP);
  await mate.agent.lookup(trace("lookup"), SHOP);
  await post(dev, "lookup", { text: trace("hook") });
  await dev.agent.lookup(trace("hook"), SHOP);
  await post(mate, "sightings", { text: trace("run"), command: "npm test", witness: {} });
  await reportRun(dev, "second", [trace("ci")]);
  await Promise.all([mate.agent.debug(trace("debug"), SHOP), mate.agent.debug(trace("debug"), SHOP)]);
  await mate.agent.lookup(trace("debug"), SHOP);
  expect({ ...(await dev.agent.lookup(trace("lookup"), SHOP)), history: 0 }).toEqual({ ...before, history: 0 });
  await card(dev, dev.home, "handovers").toContain("days 6 times");

  await admin(dev.gateway, "limit", dev.team, "--storage", "1KB");
  await expect.poll(async () => (await mate.agent.debug(trace("unknown"), SHOP)).debug_log_id).toBeUndefined();
  await mate.agent.lookup(trace("full"), SHOP);
  await mate.agent.debug(trace("fullDebug"), SHOP);
  await card(dev, dev.home, "handovers").toContain("days 8 times");

  await outsider.agent.debug(trace("lookup"), SHOP);
  await card(outsider, outsider.home, "handovers").toContain("days 0 times");
});
