import { expect, test } from "vitest";
import { visitor } from "../support/visitor.ts";
import { expectUsable, inChromium, member } from "./support.ts";

test("the front page is a team's overview, or that of the workspace last visited", async (context) => {
  const dev = await member();
  const page = await inChromium(context, dev);
  await page.goto("/");
  expect(await page.title()).toBe(`Overview · ${dev.team} · Dejabug`);
  await page.getByLabel(`Workspace: ${dev.team}`).click();
  await expectUsable(page, "menu");
  await page.getByRole("link", { name: "Private" }).click();
  await page.goto("/");
  expect(await page.title()).toBe("Overview · Private · Dejabug");
});

test("a link into the dashboard is kept across signing in", async () => {
  const { url } = await visitor().open("/w/acme");
  expect(url.pathname + url.search).toBe("/sign-in?next=%2Fw%2Facme");
});
