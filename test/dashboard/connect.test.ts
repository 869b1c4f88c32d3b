import { expect, test } from "vitest";
import { oauthAt } from "../accounts/support/oauth.ts";
import { failureOf, repository, SHOP, write } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";
import { person } from "../support/visitor.ts";
import { expectUsable, inChromium } from "./support.ts";

test("the steps of a new team tick themselves off as they happen", async (context) => {
  const [dev, team] = [await person(), unique("team")];
  await (await dev.open("/account")).press("Create team", { team });
  const shown = async () => (await dev.open(`/w/${team}/connect`)).text;
  expect(await shown()).toContain("0 of 5 done");
  expect(await shown()).toContain(`dejabug setup ${dev.gateway.url}\ndejabug workspace use ${team}`);
  const page = await inChromium(context, dev);
  await page.goto(`/w/${team}/connect`);
  await page.getByText("ChatGPT", { exact: true }).click();
  await expectUsable(page, "connect-empty");

  await oauthAt().connect(dev, { consent: { workspace: team } });
  expect(await shown()).toMatch(/1 of 5 done.*Done: Test app/s);
  const agent = await newUser({ team, email: dev.email });
  const root = repository();
  const relay = await agent.relay(root);
  expect(await shown()).toContain("Done: 1 relay online");
  const answer = await agent.debug(failureOf(root));
  await relay.stop();
  await expect.poll(shown).toMatch(/3 of 5 done.*a relay has connected.*an error is in memory/s);
  await page.reload();
  await expectUsable(page, "connect");

  await agent.report(answer, "worked_modified", { finalFix: "Guard the coupon" });
  await expect.poll(shown).toContain("a fix is in memory");
  await (await dev.open(`/w/${team}/settings`)).press("Invite", { email: "next@example.com" });
  expect(await shown()).toContain("5 of 5 done");
  expect((await dev.open("/w/private/connect")).text).toContain("0 of 4 done");
});

test("a fix that a relay proved ticks its step too", async () => {
  const dev = await person();
  const agent = await newUser({ email: dev.email });
  const root = repository();
  await agent.relay(root, {}, ["--allow-run", "node main.mjs"]);
  write(root, { "src/cart.mjs": SHOP["src/cart.mjs"].replace("coupon.amount", "coupon?.amount") });
  expect((await agent.call("debug_verify", { command: "node main.mjs" })).verdict).toBe("verified");
  await expect.poll(async () => (await dev.open("/w/private/connect")).text).toContain("4 of 4 done");
});
