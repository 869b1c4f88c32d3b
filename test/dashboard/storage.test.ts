import { expect, test } from "vitest";
import { admin } from "../journal/support/storage.ts";
import { trace } from "../support/projects.ts";
import { overviewText } from "./lists-support.ts";
import { expectUsable, inChromium, member } from "./support.ts";

test("the overview shows a workspace at its storage limit, and the way out", async (context) => {
  const dev = await member();
  await dev.agent.teach(trace(), "guard it");
  await admin(dev.gateway, "limit", dev.team, "--storage", "1KB");
  await overviewText(dev).toMatch(/Storage Limit reached +[\d.]+ KB of 1 KB/);

  const page = await inChromium(context, dev);
  await page.goto(dev.home);
  expect(await page.getByText("Delete projects, errors or sessions").isVisible()).toBe(true);
  await expectUsable(page, "overview-storage");
});
