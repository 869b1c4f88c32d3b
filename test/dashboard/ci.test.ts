import { expect, test } from "vitest";
import { trace } from "../support/projects.ts";
import { card, commitHash, readCard, reportRun } from "./ci-support.ts";
import { errorsPage, listed, matching, restore } from "./lists-support.ts";
import { expectUsable, inChromium, member } from "./support.ts";

const short = (name: string) => commitHash(name).slice(0, 7);

const failedTest = (name: string) => `
 FAIL  test/cart.test.ts > cart > ${name}
AssertionError: expected 12 to be 10 // Object.is equality
 ❯ test/cart.test.ts:8:17
`;

test("with no CI, the pages give the line to add, and an error has no history", async () => {
  const dev = await member();
  const { url } = await dev.agent.debug(trace());
  for (const path of [dev.home, `${dev.home}/ci`]) await card(dev, path, "add-to-ci").toContain("dejabug run --junit");
  expect(await readCard(dev, url, "ci")).toBe("");
});

test("a breakage is listed from its first commit until it passes, and is no return or pattern", async () => {
  const [dev, outsider] = [await member(), await member()];
  const ci = `${dev.home}/ci`;
  await reportRun(dev, "draft", [trace("draft")], { isDefault: false, branch: "main", pullRequest: "7" });
  await card(dev, ci, "failing").toContain("No run of the default branch yet");

  await reportRun(dev, "good", []);
  await reportRun(dev, "broken", [trace()]);
  const [{ url }] = (await reportRun(dev, "later", [trace()])).lookups;
  for (let more = 0; more < 21; more++) await reportRun(dev, `later${more}`, [trace()]);
  await card(dev, dev.home, "failing").toMatch(
    `main test (linux) since ${short("broken")} just now Failed 23 times in the last 14`,
  );
  await listed(dev).toEqual(matching("amount.*Seen 23 times in the last 14 days 23 times", "draft"));
  expect(await readCard(dev, ci, "failing")).not.toContain("draft");
  expect((await dev.open(ci)).html).toContain('href="https://ci.example.com/runs/broken"');

  const { history } = await dev.agent.lookup(trace(), { project: "acme/shop" });
  expect(await readCard(dev, url, "ci")).toContain(`Failing ${history.summary} ${short("later20")} on main`);
  const project = /prj_\w+/.exec(url)[0];
  expect(await readCard(outsider, `${outsider.home}/ci`, "add-to-ci")).not.toBe("");
  expect((await outsider.open(`${outsider.home}/ci?project=${project}`)).status).toBe(404);

  await reportRun(dev, "mended", []);
  await card(dev, `${ci}?project=${project}`, "failing").toContain("No known failure");
  expect(await readCard(dev, url, "ci")).toMatch(new RegExp(`Passing again.*${short("mended")} on main.*?Passed`));
  const { text } = await dev.open(dev.home);
  expect(text).toContain("Nothing is coming back");
  expect(text).toContain("2 new errors");
  expect(text).not.toContain("Memory answered");
  const patterns = (await dev.open(`${dev.home}/patterns`)).text;
  expect(patterns).toContain("No patterns yet");
  expect(patterns).toContain("2, met 2 times");
  expect(patterns).not.toContain("From memory");
});

test("a fix that CI learned says so, with its commit and its run", async () => {
  const dev = await member();
  const url = "https://ci.example.com/runs/9";
  const ci = { commits: [commitHash("fix")], branch: "main", pullRequest: "7", isDefault: false, url };
  await restore(dev, [{ headline: "Error: no coupon", fix: "Guard it", ci }]);
  await listed(dev).toHaveLength(1);
  const [, path] = /class="clamp" href="([^"]*)"/.exec((await errorsPage(dev)).html);
  expect(await readCard(dev, path, "fix")).toMatch(
    new RegExp(`Observed in CI.*CI saw the command fail.*${short("fix")} on pull request 7. CI has not seen it`),
  );
  expect((await dev.open(path)).html).toContain(`href="${url}"`);
});

test("flakes are ranked by their failures, lists are cut, and what CI sent stays text", async (context) => {
  const dev = await member();
  const [often, once] = [failedTest("applies a coupon"), failedTest("rounds <x-planted> totals")];
  for (const failures of [[often], [], [often, once, "BUILD FAILED"], []]) await reportRun(dev, "same", failures);
  const address = 'https://ci.example.com/"><x-planted>';
  const broken = Array.from({ length: 6 }, (_, at) => trace(`field${at}`));
  await reportRun(dev, "broken", broken, { job: "<x-planted> e2e", branch: "<x-planted>", url: address });
  await card(dev, dev.home, "failing").toContain("All 6");
  const flaky = await readCard(dev, dev.home, "flaky");
  expect(flaky).toMatch(/applies a coupon.*failed 2 of 4 runs.*rounds &lt;x-planted&gt; totals.*failed 1 of \d runs/);
  expect(flaky).not.toContain("BUILD FAILED");

  const page = await inChromium(context, dev);
  const expectText = async (name: string) => {
    expect(await page.locator("x-planted").count(), name).toBe(0);
    await expectUsable(page, name);
  };
  await page.goto(dev.home);
  expect(await page.locator("#failing li").count()).toBe(5);
  await expectText("overview-ci");
  await page.getByRole("link", { name: "All 6" }).click();
  await page.waitForURL("**/ci");
  expect(await page.locator("#failing li").count()).toBe(6);
  expect(
    await page
      .getByRole("link", { name: short("broken") })
      .first()
      .getAttribute("href"),
  ).toBe(address);
  await expectText("ci");
  await page.getByRole("link", { name: "applies a coupon" }).click();
  await page.getByText("failed 2 of 4 such runs").waitFor();
  expect(await page.locator("#ci li .badge").allTextContents()).toEqual(["Passed", "Failed", "Passed", "Failed"]);
  await expectText("error-ci");
});
