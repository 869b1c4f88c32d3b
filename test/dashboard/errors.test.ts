import { expect, test } from "vitest";
import { trace } from "../support/projects.ts";
import { errorsPage, listed, matching, nextOf, PAST, restore, rowsOf } from "./lists-support.ts";
import { expectUsable, inChromium, member } from "./support.ts";

async function withPast() {
  const dev = await member();
  await restore(dev, PAST);
  await listed(dev).toHaveLength(PAST.length);
  return dev;
}

test("a row follows its error from its first sighting to its fix", async () => {
  const dev = await member();
  const answer = await dev.agent.debug(trace(), { project: "shop" });
  await listed(dev).toEqual([
    "TypeError: Cannot read properties of undefined (reading 'amount') src/cart.mjs shop just now No fix Seen 1 time in the last 14 days 1 time",
  ]);
  await dev.agent.report(answer, "worked_modified", { finalFix: "guard it" });
  await listed(dev, { state: "confirmed", language: "javascript" }).toEqual(matching("Fixed"));
  expect((await errorsPage(dev)).html).toContain(encodeURIComponent(answer.error.signature));
  expect((await errorsPage(await member())).text).toContain("No errors yet");
});

test("search takes pasted messages and traces, and the starts of words", async () => {
  const dev = await withPast();
  const searches = {
    "Cannot read properties of undefined (reading 'amount')": ["TypeError"],
    [`Uncaught ${trace().replaceAll("\n", " ")}`]: ["TypeError"],
    'Traceback (most recent call last):   File "/srv/a.py", line 3, in <module>     rate = row["tax_rate"] KeyError: \'tax_rate\'':
      ["KeyError"],
    "index out of range [7] with length 7": ["panic"],
    "undef PROP": ["TypeError"],
    econn: ["ECONNREFUSED"],
    "5432": ["ECONNREFUSED"],
    "2345": ["TS2345"],
    "order button": ["TS2345"],
    "billing/invoices.py": ["KeyError"],
    "cafe 超时": ["ValueError"],
    undefined: ["TypeError", "TS2345"],
    "undefined nothing": [],
    "%_\\'&|!:*\0": [],
  };
  for (const [q, found] of Object.entries(searches)) {
    const page = await errorsPage(dev, { q });
    expect([page.status, rowsOf(page)], q).toEqual([200, matching(...found)]);
  }
});

test("filters and the sort combine, and the trend has 14 days", async () => {
  const dev = await withPast();
  const [, project] = /value="(prj_\w+)"[^>]*>billing-api/.exec((await errorsPage(dev)).html);
  await listed(dev).toEqual(matching("ECONNREFUSED", "KeyError", "TypeError", "panic", "TS2345", "ValueError"));
  await listed(dev, { project }).toEqual(matching("Seen 8 times in the last 14 days 9 times", "Seen 0 times"));
  await listed(dev, { project, state: "seen" }).toEqual(matching("ValueError"));
  await listed(dev, { state: "unproven" }).toEqual(matching("TypeError.*Came back"));
  await listed(dev, { language: "go", q: "range" }).toEqual(matching("panic.*Fix failed"));
  await listed(dev, { sort: "most_seen", q: "error" }).toEqual(
    matching("ECONNREFUSED", "KeyError", "panic", "TypeError", "ValueError"),
  );
  expect((await errorsPage(dev, { project, language: "go" })).text).toContain("No error matches");
  expect((await errorsPage(await member(), { project })).status).toBe(404);
});

test("pages give each error once, in either order, however many tie", async () => {
  const dev = await member();
  const errors = Array.from({ length: 60 }, (_, at) => ({
    project: at % 2 ? "shop" : "depot",
    headline: `Error: ${at < 55 ? "parcel" : "pallet"} n${at}`,
    seen: at % 3 ? [at % 4] : [9, at % 4],
  }));
  await restore(dev, errors);
  for (const sort of ["last_seen", "most_seen"]) {
    const everyPage = async () => {
      const pages = [await errorsPage(dev, { sort, q: "parcel" })];
      while (nextOf(pages.at(-1))) pages.push(await dev.open(nextOf(pages.at(-1))));
      return pages.map(rowsOf);
    };
    await expect.poll(async () => (await everyPage()).map(({ length }) => length)).toEqual([25, 25, 5]);
    const rows = (await everyPage()).flat();
    expect(new Set(rows).size).toBe(55);
    const key =
      sort === "most_seen" ? (row) => -/(\d+) times?$/.exec(row)[1] : (row) => +(/(\d) days? ago/.exec(row)?.[1] ?? 0);
    expect(rows.map(key)).toEqual(rows.map(key).sort((a, b) => a - b));
  }
});

test("a malformed query is refused by name", async () => {
  const dev = await member();
  const huge = `${"9".repeat(30)}.1.prj_0.v1:${"0".repeat(32)}`;
  const queries = [
    { after: "\0" },
    { after: huge },
    { state: "unseen" },
    { language: "x" },
    { sort: "x" },
    { project: "\0" },
  ];
  for (const query of [...queries, { q: "a".repeat(20_001) }]) {
    const { status, html } = await errorsPage(dev, query);
    const [field] = Object.keys(query);
    const alert = /role="alert">([^<]*)/.exec(html)?.[1];
    expect([status, alert]).toEqual([
      400,
      expect.stringContaining({ after: "place in the list", q: "search" }[field] ?? field),
    ]);
  }
});

test("the list is usable empty and full, and its form keeps its choices in the address", async (context) => {
  const dev = await member();
  const page = await inChromium(context, dev);
  await page.goto(`${dev.home}/errors`);
  await expectUsable(page, "errors-empty");
  await restore(dev, PAST);
  await listed(dev).toHaveLength(PAST.length);
  await page.reload();
  await expectUsable(page, "errors");

  await page.getByLabel("Language").selectOption("Python");
  await page.getByRole("searchbox").fill("tax");
  await page.keyboard.press("Enter");
  await page.waitForURL(/q=tax.*language=python/);
  expect(await page.getByRole("listitem").allTextContents()).toEqual(matching("KeyError"));
  expect(await page.getByLabel("Language").inputValue()).toBe("python");
});
