import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { caughtUp, forget } from "../journal/support/storage.ts";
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
const TYPED = { text: "Guard the <b>coupon</b>", diff: "-amount\n+amount ?? 0" };

async function member() {
  const team = unique("team");
  const human = await person({ gateway, team });
  const agent = await journalUser({ gateway, team, email: human.email });
  await agent.teach(trace(), "An old fix", shop);
  const { url } = await agent.lookup(trace(), shop);
  return { ...human, team, home: `/w/${team}`, agent, url };
}

function expectKept({ status, text, html }, expected: number) {
  expect(status).toBe(expected);
  for (const typed of Object.values(TYPED)) expect(text).toContain(typed);
  expect(html).not.toContain("<b>coupon");
}

test("a fix that could not be saved is shown again, unless another site sent it", async () => {
  const dev = await member();
  const form = await dev.open(`${dev.url}/fix`);
  const elsewhere = await form.press("Save the fix", TYPED, { Origin: "https://example.com" });
  expect([elsewhere.status, elsewhere.text]).toEqual([403, expect.not.stringContaining("coupon")]);

  await forget(gateway, dev.agent, await dev.agent.debug(trace(), shop));
  expectKept(await form.press("Save the fix", TYPED), 404);

  const session = dev.cookies.get("dejabug_session");
  await form.press("Sign out");
  expectKept(await form.press("Save the fix", TYPED), 403);
  dev.cookies.set("dejabug_session", session);
  expectKept(await form.press("Save the fix", TYPED), 401);
});

test("a button pressed after the session ended leads through sign-in back to its page", async () => {
  const dev = await member();
  const [page, session] = [await dev.open(dev.url), dev.cookies.get("dejabug_session")];
  await page.press("Sign out");
  dev.cookies.set("dejabug_session", session);
  const { url } = await page.press("Retract", {}, { Referer: dev.url });
  expect([url.pathname, url.searchParams.get("next")]).toEqual(["/sign-in", new URL(dev.url).pathname]);
});

test("an address that is no page gets a page that says so", async () => {
  const dev = await member();
  for (const path of [`${dev.home}/nowhere`, `${dev.url}/verdict`, "/account/nowhere"]) {
    const { status, html } = await dev.open(path);
    expect([status, html], path).toEqual([404, expect.stringContaining("Go to the dashboard")]);
  }
});

test("each page finds its projects, though it is the first to ask a gate that lost its storage", async () => {
  const [first, second, third, fourth] = await Promise.all([member(), member(), member(), member()]);
  const [id] = /prj_\w+/.exec(second.url);
  await (await third.open(third.url)).press("Retract");
  await caughtUp(gateway);
  await gateway.killEverything();
  rmSync(join(gateway.dataDir, "objects"), { recursive: true });
  await gateway.restart();
  expect.soft((await first.open(`${first.home}/settings/projects`)).text).toContain("shop");
  expect.soft((await second.open(`${second.home}/settings/projects/${id}/delete`)).text).toContain("Delete shop");
  expect.soft((await third.open(`${third.home}/settings/audit`)).text).toContain("retracted a fix in shop");
  const backup = await (await fourth.open(`${fourth.home}/settings/export`)).press("Download a backup");
  expect.soft(backup.html).toContain("An old fix");
});

test("a fix that an import dated between two milliseconds can be judged from the overview", async () => {
  const dev = await member();
  await restore(dev, [{ headline: "Error: late", seen: [2.123456789, 1], fix: "Wait", hasReturned: true }]);
  await overviewText(dev).toContain("Did the fix hold?");
  expect((await (await dev.open(dev.home)).press("Yes")).text).toContain("The fix is confirmed");
});

test("odd headlines are listed, and hold no event up", async () => {
  const dev = await member();
  const headlines = [
    "ﷺ".repeat(400),
    `${"a".repeat(298)}😀😀`,
    "𐐀".repeat(900),
    "it's \\ & | ! :* ()",
    "\u200b",
    "请".repeat(900),
  ];
  const files = ["a.constructor", "b.__proto__", "x".repeat(5_000)];
  await restore(
    dev,
    headlines.map((headline, at) => ({ headline, file: files[at], language: undefined })),
  );
  await listed(dev).toHaveLength(headlines.length + 1);
  for (const q of headlines) expect((await errorsPage(dev, { q: q.slice(0, 300) })).status, q).toBe(200);
  await listed(dev, { q: "请请" }).toEqual(matching("请"));
});

test("no value in a query or a form makes a page fail", async () => {
  const dev = await member();
  const error = new URL(dev.url).pathname.slice(dev.home.length);
  const token = (await dev.open(dev.home)).form("Sign out").body.get("form_token");
  const lists = ["/errors", "/logs", "/feedback", "/sessions", "/patterns", "/settings/audit", "/settings/keys"];
  const forms = {
    [`${error}/verdict`]: { fix: "", held: "yes", next: "" },
    [`${error}/fix`]: { fix: "", text: "", diff: "" },
    "/settings/keys": { name: "", scopes: "memory:read" },
    "/settings/keys/revoke": { id: "" },
    "/settings/members": { email: "" },
    "/relays/disconnect": { id: "" },
  };
  for (const odd of ["a\0b", "9007199254740991", "1e400", "99999999999999-log_x"]) {
    const asked = lists.flatMap((path) =>
      ["after", "before", "page", "q"].map((name) => `${dev.home}${path}?${name}=${encodeURIComponent(odd)}`),
    );
    const named = ["/logs/", "/sessions/", "/errors/prj_a/"].map((path) => dev.home + path + encodeURIComponent(odd));
    for (const path of [...asked, ...named]) expect.soft((await dev.open(path)).status, path).toBeLessThan(429);
    for (const [path, fields] of Object.entries(forms)) {
      const filled = Object.entries(fields).map(([name, value]) => [name, value || odd]);
      const body = new URLSearchParams([...filled, ["form_token", token]]);
      expect
        .soft((await dev.open(dev.home + path, { method: "POST", body })).status, `${path} ${odd}`)
        .toBeLessThan(429);
    }
  }
});

test("without Postgres a page says so, and keeps what was typed", async () => {
  const dev = await member();
  const form = await dev.open(`${dev.url}/fix`);
  const bringBack = await gateway.stopDatabase();
  const [page, sent] = await Promise.all([dev.open(dev.home), form.press("Save the fix", TYPED)]).finally(bringBack);
  expect([page.status, page.text]).toEqual([503, expect.stringContaining("database")]);
  expectKept(sent, 503);
  await expect.poll(async () => (await dev.open(dev.home)).status, { interval: 500, timeout: 30_000 }).toBe(200);
});
