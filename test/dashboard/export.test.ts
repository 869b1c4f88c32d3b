import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { trace } from "../support/projects.ts";
import { expectUsable, inChromium, member } from "./support.ts";

test("the export page downloads a backup of the chosen project alone", async (context) => {
  const dev = await member();
  await dev.agent.teach(trace(), "Guard the coupon", { project: "acme/shop" });
  await dev.agent.teach(trace("salary"), "A secret", { project: `payroll ${"and more ".repeat(15)}` });
  const page = await inChromium(context, dev);
  await page.goto(`${dev.home}/settings/export`);
  await expectUsable(page, "export-project");

  await page.getByLabel("Project", { exact: true }).selectOption({ label: "acme/shop" });
  const downloading = page.waitForEvent("download");
  await page.getByRole("button", { name: "Download a backup" }).click();
  const download = await downloading;
  expect(download.suggestedFilename()).toContain(`${dev.team}-acme-shop-`);
  const backup = readFileSync(await download.path(), "utf8");
  expect(backup).toContain("Guard the coupon");
  expect(backup).not.toMatch(/payroll|salary|A secret/);
});
