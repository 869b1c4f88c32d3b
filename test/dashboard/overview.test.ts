import { expect, test } from "vitest";
import { admin } from "../journal/support/storage.ts";
import { trace } from "../support/projects.ts";
import { afterDoubleSendWindow, newUser } from "../support/users.ts";
import { listed, matching, overviewText, PAST, restore, rowsOf } from "./lists-support.ts";
import { expectUsable, inChromium, member } from "./support.ts";

test("the overview takes over from the steps to connect, and counts as debug_patterns does", async () => {
  const dev = await member();
  expect((await dev.open(dev.home)).text).not.toContain("Latest errors");
  await admin(dev.gateway, "limit", dev.team, "--daily", "3", "--monthly", "100:soft");

  const [shop, mate] = [{ project: "shop" }, await newUser({ team: dev.team })];
  await dev.agent.teach(trace(), "guard it", shop);
  await dev.agent.debug(trace("other"), shop);
  await afterDoubleSendWindow();
  await mate.lookup(trace(), shop);
  await mate.debug(trace(), shop);
  const { telemetry } = await mate.call("debug_patterns", shop);
  expect(telemetry.memoryHitRate).toBe(33);

  await overviewText(dev).toContain("Memory answered 1 of 3 debug_error calls (33%)");
  const { text, html } = await dev.open(dev.home);
  expect(text).toContain("2 new errors 1 fix");
  expect(text).toMatch(/Today Limit reached 3 of 3.*This month +\d+ of 100A soft limit/);
  expect(text).toContain("Nothing is coming back");
  expect(html).toContain(`href="${dev.home}/connect"`);
});

test("what came back is put to a member, with the fix that the answer is about", async () => {
  const dev = await member();
  await restore(dev, [...PAST, { headline: "Error: long gone", seen: [50, 45, 40] }]);
  await listed(dev).toHaveLength(PAST.length + 1);
  const page = await dev.open(dev.home);
  expect(page.text).toMatch(/(\d+) timesBy a lookup.*Memory answered \1 of/);
  const [section] = /id="coming-back".*?<\/section>/s.exec(page.html);
  expect(rowsOf({ html: section })).toEqual(
    matching(
      "TypeError.*Came back.*Its fix, reported by .*Guard the coupon.*Yes No$",
      "ECONNREFUSED.*just now$",
      "panic.*Fix failed.*after all\\? Yes$",
    ),
  );

  const { fix } = (await dev.agent.call("debug_recall", { query: "coupon", project: "shop" })).matches[0];
  for (const [label, held] of Object.entries({ Yes: "yes", No: "no" })) {
    const { action, body } = page.form(label);
    expect(action).toMatch(new RegExp(`^${dev.home}/errors/prj_\\w+/v2%3A\\w+/verdict$`));
    expect(Object.fromEntries(body)).toMatchObject({ held, next: dev.home });
    expect(Math.floor(body.get("fix") / 1000)).toBe(Math.floor(Date.parse(fix.date) / 1000));
  }
});

test("the chart has each day's figures, and the page is usable", async (context) => {
  const dev = await member();
  const page = await inChromium(context, dev);
  const more = Array.from({ length: 70 }, (_, at) => ({
    headline: `AssertionError: expected the total of order n${at} to be paid`,
    file: "test/orders.test.ts",
    seen: [6 + ((at * at + 3 * Math.floor(at / 4)) % 24)],
    fix: at % 5 < 3 ? "Await the payment" : undefined,
  }));
  await restore(dev, [...PAST, ...more]);
  await admin(dev.gateway, "limit", dev.team, "--daily", "10");
  await dev.agent.teach(trace("price"), "guard it", { project: "shop" });
  await overviewText(dev).toContain("76 new errors 46 fixes");
  await page.goto(dev.home);
  await expectUsable(page, "overview");

  await page.getByText("Show as a table").click();
  const days = await page
    .locator("tbody tr")
    .evaluateAll((rows) => rows.map(({ cells }) => `${cells[1].textContent} ${cells[2].textContent}`));
  expect([days.length, ...days.slice(0, 6)]).toEqual([30, "1 1", "0 0", "0 0", "0 0", "0 0", "1 0"]);
  await expectUsable(page, "overview-table");
});
