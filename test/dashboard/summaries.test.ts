import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { admin, caughtUp, forget, projectCli } from "../journal/support/storage.ts";
import { journalUser } from "../journal/support.ts";
import { launchGateway } from "../support/gateway.ts";
import { trace } from "../support/projects.ts";
import { unique } from "../support/users.ts";
import { person } from "../support/visitor.ts";
import { errorsPage, listed, matching, overviewText, restore } from "./lists-support.ts";

let gateway: Awaited<ReturnType<typeof launchGateway>>;
beforeAll(async () => {
  gateway = await launchGateway();
});
afterAll(() => gateway.remove());

const shop = { project: "shop" };

async function member() {
  const team = unique("team");
  const human = await person({ gateway, team });
  return { ...human, team, home: `/w/${team}`, agent: await journalUser({ gateway, team, email: human.email }) };
}

test("lists and counts lose what is forgotten, and what a deleted session or project brought", async () => {
  const dev = await member();
  const { agent } = dev;
  const forgotten = await agent.debug(trace("forgotten"), shop);
  await agent.debug(trace("kept"), shop);
  const sessions = [await agent.solve(trace("kept"), "a fix", shop), await agent.solve(trace("alone"), "a fix", shop)];
  await agent.teach(trace("elsewhere"), "a fix", { project: "depot" });
  await overviewText(dev).toMatch(/4 new errors 3 fixes.*0 of 3 /);
  await listed(dev, { q: "alone", language: "javascript" }).toEqual(matching("Fixed Seen 1 time"));

  await forget(gateway, agent, forgotten);
  for (const session of sessions) await agent.remove(session);
  await projectCli(gateway, agent, ["delete", "depot", "--yes"]);
  await listed(dev).toEqual(matching("kept.*No fix"));
  await overviewText(dev).toMatch(/1 new error 0 fixes.*0 of 1 /);

  await agent.debug(trace("forgotten"), { ...shop, expected: "again" });
  await listed(dev).toEqual(matching("forgotten.* 1 time$", "kept"));
});

test("after the objects' storage is lost, a rebuild puts the list right", async () => {
  const dev = await member();
  await dev.agent.teach(trace(), "a fix", shop);
  await listed(dev).toEqual(matching("Fixed"));
  await caughtUp(gateway);
  await gateway.killEverything();
  rmSync(join(gateway.dataDir, "objects"), { recursive: true });
  await gateway.restart();
  await listed(dev).toEqual(matching("shop.*Fixed"));

  await (await journalUser({ gateway, team: dev.team })).debug(trace(), shop);
  await listed(dev).toEqual(matching("No fix.* 1 time$"));
  await admin(gateway, "rebuild", "--workspace", dev.team);
  await listed(dev).toEqual(matching("Fixed.* 2 times$"));
  await overviewText(dev).toContain("1 new error 1 fix");
});

test("a backfill goes a step at a time, and ends by itself after the gateway is killed", async () => {
  const dev = await member();
  await restore(
    dev,
    Array.from({ length: 1_600 }, (_, at) => ({ headline: `Error: parcel n${at}` })),
  );
  await caughtUp(gateway);
  // As an earlier release would have left it.
  const own = `where workspace_id = (select id from workspaces where slug = '${dev.team}')`;
  await gateway.sql(`delete from error_summaries ${own}`, `update daily_counts set errors = 0 ${own}`);

  expect((await errorsPage(dev)).text).toMatch(/Older errors are still being added.*parcel/);
  await gateway.killEverything();
  await gateway.restart();
  // No page is opened meanwhile, since that would take a step.
  const marked = async () => (await gateway.sql(`select 1 from summarised_projects ${own}`))[0];
  await expect.poll(marked, { interval: 8_000, timeout: 100_000 }).toHaveLength(1);
  const { text } = await dev.open(dev.home);
  expect(text).toContain("1,600 new errors");
  expect(text).not.toContain("Older errors");
});
