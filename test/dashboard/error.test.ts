import { expect, test } from "vitest";
import { baseName } from "../../src/core/errors/paths/plain-path.ts";
import { recognise } from "../../src/core/errors/recognise.ts";
import { isOwn } from "../../src/core/errors/thrown.ts";
import { plainCases } from "../core/errors/corpus.ts";
import { transferUser } from "../journal/transfer-support.ts";
import { runCli } from "../support/cli.ts";
import { failureOf, repository, SHOP, trace, write } from "../support/projects.ts";
import { newUser } from "../support/users.ts";
import { person } from "../support/visitor.ts";
import { rowsOf } from "./lists-support.ts";
import { expectUsable, inChromium, member } from "./support.ts";

const DIFF = `--- a/src/cart.mjs
+++ b/src/cart.mjs
@@ -1,3 +1,3 @@
 export function total(order) {
-  return order.sum - order.coupon.amount;
+  return order.sum - (order.coupon?.amount ?? 0);
 }
`;
const MENDED = { "src/cart.mjs": SHOP["src/cart.mjs"].replace("order.coupon.amount", "(order.coupon?.amount ?? 0)") };

/** A member whose agent has stored a fix. */
async function withFix(fix = "Guard the coupon") {
  const dev = await member();
  await dev.agent.teach(trace(), fix);
  return { ...dev, url: (await dev.agent.lookup(trace())).url, known: () => dev.agent.lookup(trace()) };
}

const post = (dev, { action, body }) => dev.open(action, { method: "POST", body });

test("answers link to the error's page, in a private workspace too, once there is one", async () => {
  const dev = await person();
  const agent = await newUser({ email: dev.email });
  expect(await agent.lookup(trace())).not.toHaveProperty("url");
  const answer = await agent.debug(trace());
  expect(answer.url).toContain(`${dev.gateway.url}/w/private/errors/prj_`);
  expect((await agent.report(answer, "unused")).url).toBe(answer.url);
  expect((await agent.lookup(trace())).url).toBe(answer.url);
  expect(await agent.lookup(trace("other"))).not.toHaveProperty("url");
  expect((await dev.open(answer.url)).text).toContain(answer.error.headline);
});

test("a proved fix is shown with its diff, its evidence and all that led to it, and can be corrected", async (context) => {
  const dev = await member();
  const agent = await newUser({ team: dev.team, path: "/mcp/all" });
  const root = repository({ remote: "git@example.com:acme/shop.git" });
  await agent.relay(root, {}, ["--allow-run", "node main.mjs"]);
  const failure = failureOf(root);
  const answer = await agent.debug(failure, { reproCommand: "node main.mjs" });
  await agent.report(answer, "failed", { finalFix: "Clear the cart's cache before the checkout." });
  await agent.report(answer, "worked_modified", { finalFix: `Skip the coupon.\n${DIFF.replace(/ - \(.*\)/, "")}` });
  await agent.call("start_debug_session", { title: "Checkout fails without a coupon", stack_trace: failure });
  await agent.debug(trace("percent"));
  write(root, MENDED);
  const proof = await agent.call("debug_verify", { command: "node main.mjs", debugLogId: answer.debug_log_id });
  expect(proof).toMatchObject({ verdict: "verified", url: answer.url });
  const env = { DEJABUG_API_BASE: dev.gateway.url, DEJABUG_API_KEY: agent.key };
  expect((await runCli(["memory", "show"], { cwd: root, env, stdin: failure })).stdout).toContain(answer.url);

  const page = await inChromium(context, dev);
  await page.goto(proof.url);
  const card = (name: string) => page.locator("section", { has: page.getByRole("heading", { name, exact: true }) });
  expect(await card("Trace").locator(".own").first().innerText()).toMatch(/src\/cart\.mjs:2:\d+ in total/);
  expect(await card("Fix").locator(".added").textContent()).toBe("2+  return order.sum - (order.coupon?.amount ?? 0);");
  expect(await card("Fix").innerText()).toMatch(new RegExp(`Observed.*${agent.email}.*node main.mjs.*On commit`, "s"));
  expect(await card("Fixes that failed").innerText()).toContain("Clear the cart's cache");
  expect(await card("Another fix").locator(".added").textContent()).toBe("2+  return order.sum;");
  const href = (name: string, link: string) => card(name).getByRole("link", { name: link }).getAttribute("href");
  expect(await href("Timeline", "Debugged")).toBe(`${dev.home}/logs/${answer.debug_log_id}`);
  expect(await href("Sessions", "Checkout fails")).toContain(`${dev.home}/sessions/`);
  expect(dev.gateway.url + (await href("Similar errors", "percent"))).toBe((await agent.lookup(trace("percent"))).url);
  await expectUsable(page, "error-full");

  await card("Fix").getByRole("link", { name: "Correct" }).click();
  expect(await page.getByLabel("What fixes it").inputValue()).toBe("");
  await page.getByLabel("What fixes it").fill("A coupon is optional.\nTreat a missing one as zero.");
  await expectUsable(page, "error-correct");
  await page.getByRole("button", { name: "Save the fix" }).click();
  await page.getByRole("status").waitFor();
  expect(await agent.lookup(failure)).toMatchObject({
    fix: {
      text: "A coupon is optional.\nTreat a missing one as zero.",
      diff: proof.fix.diff,
      evidence: "reported",
      author: dev.email,
      presence: "present",
    },
    other_fixes: [{ text: expect.stringContaining("Skip the coupon") }],
    earlier_fixes: [{ evidence: "observed", ended: "replaced" }],
  });
  await card("Fix").getByRole("button", { name: "It did not hold" }).click();
  await page.getByText("Said that the fix did not hold").waitFor();
  await expectUsable(page, "error-condemned");
  await page.getByRole("link", { name: "Forget this error" }).click();
  await expectUsable(page, "error-forget");
});

test("in every language, the project's own frames stand out and libraries' do not", async (context) => {
  const dev = await member();
  const page = await inChromium(context, dev);
  const deepest = new Map();
  for (const { text, language } of plainCases) {
    const [error] = recognise(text).errors;
    const frames = [error, ...error.causes].flatMap((thrown) => thrown.frames);
    const score =
      Math.min(frames.filter(isOwn).length, 4) * Math.min(frames.filter((each) => !isOwn(each)).length + 1, 5);
    if (score > (deepest.get(language)?.score ?? 0)) deepest.set(language, { text, frames, score });
  }
  expect(deepest.size).toBeGreaterThan(15);
  for (const [language, { text, frames }] of deepest) {
    const { url } = await dev.agent.debug(text);
    const { html } = await dev.open(url);
    const names = (classes: string) =>
      [...html.matchAll(new RegExp(`<li class="${classes}">.*?<b>(.*?)</b>`, "g"))].map(([, name]) =>
        name.replaceAll("&lt;", "<").replaceAll("&gt;", ">"),
      );
    const files = (places: string[]) => new Set(places.map((place) => place.replace(/(?:^|:)\d+(?::\d+)?$/, "")));
    const expected = (own: boolean) =>
      files(frames.filter((each) => isOwn(each) === own).map(({ file }) => baseName(file)));
    expect(files(names("frame own")), language).toEqual(expected(true));
    expect(files(names("frame")), language).toEqual(expected(false));
    if (language !== "java") continue;
    await page.goto(url);
    await expectUsable(page, "error-causes");
  }
});

test("a long text shows its ends and folds the rest, and one that is no trace is shown as it is", async (context) => {
  const dev = await member();
  const page = await inChromium(context, dev);
  const log = Array.from({ length: 9_000 }, (_, line) => `step ${line} of the build is over`).join("\n");
  await page.goto((await dev.agent.debug(`${log}\nThe cart shows the wrong total`)).url);
  const shown = await page.locator(".long-text").innerText();
  expect(shown).toMatch(/^step 0 .*Show [\d,]+ more lines.*wrong total$/s);
  expect(shown.length).toBeLessThan(2_000);
  await expectUsable(page, "error-long");
  await page.goto((await dev.agent.debug("word ".repeat(40_000))).url);
  // Only as much of a line is stored as was read.
  expect((await page.locator("pre", { hasText: "word word" }).innerText()).length).toBeLessThan(2_100);
});

test("the diagnosis is shown as the cause until somebody rules it out", async () => {
  const dev = await member();
  const answer = await dev.agent.debug("Error: listen EADDRINUSE: address already in use :::3000");
  expect((await dev.open(answer.url)).text).toContain(answer.root_cause);
  await dev.agent.report(answer, "diagnosis_wrong");
  const { text } = await dev.open(answer.url);
  expect(text.split(answer.root_cause)).toEqual([
    expect.stringMatching(/Causes that were ruled out$/),
    expect.stringContaining("Diagnosis was wrong"),
  ]);
});

test("a fix that was stored as edits is shown as a diff, without line numbers that it does not know", async () => {
  const [dev, source] = [await member(), await transferUser()];
  await source.teach(trace(), "Guard it", { project: "shop" });
  const lines = (await source.backup())
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const { held } = lines.find(({ event }) => event?.lesson).event.lesson;
  held.edits = [{ file: "src/cart.mjs", old_string: "coupon.amount", new_string: "coupon?.amount" }];
  const owner = await transferUser({ team: dev.team, email: dev.email });
  expect(await owner.importFile(lines.map((line) => `${JSON.stringify(line)}\n`).join(""), "--yes")).toMatchObject({
    code: 0,
  });
  const { text } = await dev.open((await owner.lookup(trace(), { project: "shop" })).url);
  expect(text).toContain("Guard itsrc/cart.mjs-coupon.amount+coupon?.amount");
});

test("a fix can be added, with its line ends normalised and its credentials redacted", async () => {
  const dev = await member();
  const { url } = await dev.agent.debug(trace());
  const token = `ghp_${"a1B2c3".repeat(6)}`;
  const typed = { text: `Set\r\n${token}`, diff: `${DIFF}+${token}\n `.replaceAll("\n", "\r\n"), kind: "action" };
  expect((await (await dev.open(`${url}/fix`)).press("Save the fix", typed)).text).toContain("Fix written by hand");
  const { fix } = await dev.agent.lookup(trace());
  expect(fix).toMatchObject({ kind: "action", author: dev.email, evidence: "reported" });
  expect([fix.text.slice(0, 4), fix.diff.slice(0, DIFF.length), fix.diff.slice(-3)]).toEqual(["Set\n", DIFF, "\n \n"]);
  expect(JSON.stringify(fix)).not.toContain(token);
});

test("a refused correction says why and keeps what was typed, and the longest one fits", async () => {
  const dev = await withFix();
  const form = await dev.open(`${dev.url}/fix`);
  for (const [typed, why] of [
    [{ text: "é".repeat(4_001) }, "it has 4,001 characters, and the limit is 4,000"],
    [{ text: "Mine", diff: "just words" }, "so it is no diff"],
    [{ text: " ", diff: "+mine" }, "Fill in the description of the fix"],
    [{ text: "Mine", fix: "1e999" }, "time of the stored fix"],
  ]) {
    const refused = await form.press("Save the fix", typed);
    expect([refused.status, refused.text]).toEqual([400, expect.stringContaining(why)]);
    expect(refused.html).toContain(`>${typed.diff ?? typed.text}</textarea>`);
  }
  expect((await dev.known()).fix.text).toBe("Guard the coupon");
  const longest = { text: "誤\r\n".repeat(2_000), diff: `+${"誤".repeat(7_999)}` };
  expect((await form.press("Save the fix", longest)).text).toContain("Saved");
});

test("a page that is out of date changes no newer fix, and a correction can then be saved again", async () => {
  const dev = await withFix();
  const [page, form] = [await dev.open(dev.url), await dev.open(`${dev.url}/fix`)];
  await (await dev.open(`${dev.url}/fix`)).press("Save the fix", { text: "Newer" });
  expect((await form.press("Save the fix", { text: "Newer" })).text).toContain("says that already");
  for (const button of ["It did not hold", "Retract"])
    expect(await page.press(button)).toMatchObject({ status: 400, text: expect.stringContaining("has changed") });
  const refused = await form.press("Save the fix", { text: "Mine" });
  expect(refused.text).toMatch(/changed while you were writing.*stored now.*Newer.*Mine/s);
  expect(await dev.known()).toMatchObject({ state: "confirmed", fix: { text: "Newer" } });
  await refused.press("Save the fix", { text: "Mine" });
  expect((await dev.known()).fix.text).toBe("Mine");
});

test("a verdict condemns or confirms the fix, and returns only to a page of ours", async () => {
  const dev = await withFix();
  const condemned = await (await dev.open(dev.url)).press("It did not hold");
  expect((await dev.known()).state).toBe("anti_pattern");
  expect((await dev.agent.call("debug_patterns", {})).patterns).toMatchObject([{ type: "regression" }]);
  expect((await condemned.press("It held", { next: dev.home })).url.pathname).toBe(dev.home);
  expect(await dev.known()).toMatchObject({ state: "confirmed", seen_count: 1 });
  expect((await condemned.press("It held", { next: "//elsewhere.invalid/" })).url.href).toBe(`${dev.gateway.url}/`);
  expect((await condemned.press("It held", { held: "maybe" })).status).toBe(400);
});

test("a fix can be retracted, and an error is forgotten only once that is confirmed", async () => {
  const dev = await withFix();
  expect((await (await dev.open(dev.url)).press("Retract")).text).toMatch(
    /No fix is offered.*Retracted by.*Guard the coupon/s,
  );
  expect(await dev.known()).toMatchObject({ state: "seen", earlier_fixes: [{ ended: "retracted" }] });
  const [asked, otherTab] = [await dev.open(`${dev.url}/forget`), await dev.open(`${dev.url}/forget`)];
  expect((await asked.press("Forget it", { confirm: "" })).text).toContain("cannot be undone");
  expect((await dev.known()).state).toBe("seen");
  expect((await asked.press("Forget it")).url.pathname).toBe(`${dev.home}/errors`);
  expect((await dev.known()).state).toBe("unseen");
  expect([(await dev.open(dev.url)).status, (await otherTab.press("Forget it")).status]).toEqual([404, 404]);
});

test("a retracted fix is shown whole, and is restored as it was, on its page and by the command line", async (context) => {
  const words = `${"Guests have no coupon. ".repeat(30)}So guard it.`;
  const dev = await withFix();
  await (await dev.open(`${dev.url}/fix`)).press("Save the fix", { text: words, diff: DIFF });
  const [mate, root] = [await newUser({ team: dev.team }), repository()];
  const { signature, fix } = await dev.known();
  const env = { DEJABUG_API_BASE: dev.gateway.url, DEJABUG_API_KEY: mate.key };
  const cli = (...args: string[]) => runCli(["memory", ...args], { cwd: root, env });
  const { stdout } = await cli("retract", signature, "--project", "default");

  const page = await inChromium(context, dev);
  await page.goto(dev.url);
  const card = page.locator("section", { has: page.getByRole("heading", { name: "Retracted fix" }) });
  expect(await card.innerText()).toContain(`Retracted by ${mate.email}, just now`);
  expect(await card.innerText()).toContain(words);
  expect(await card.locator(".added").textContent()).toBe("2+  return order.sum - (order.coupon?.amount ?? 0);");
  await expectUsable(page, "error-retracted");
  await card.getByRole("button", { name: "Restore" }).click();
  await page.getByText("Fix restored").waitFor();
  expect([(await dev.known()).fix, await card.count()]).toEqual([fix, 0]);

  const undo = /dejabug memory (restore .*)/.exec(stdout)[1].split(" ");
  expect(await cli(...undo)).toMatchObject({ code: 1, stderr: expect.stringContaining("no such retracted fix") });
  await (await (await dev.open(dev.url)).press("It did not hold")).press("Retract");
  expect((await cli(...undo)).stdout).toContain(`Restored the fix by ${dev.email}`);
  expect(await dev.known()).toMatchObject({ state: "anti_pattern", fix });
});

test("a fix that was stored again since its retraction is not restored beside itself", async () => {
  const dev = await withFix();
  const page = await (await dev.open(dev.url)).press("Retract");
  await (await dev.open(`${dev.url}/fix`)).press("Save the fix", { text: "Guard the coupon" });
  expect(await page.press("Restore")).toMatchObject({ status: 400, text: expect.stringContaining("stored again") });
  expect((await dev.open(dev.url)).text).not.toContain("Restore");
});

test("a malformed address, and another workspace's error, look like a missing one", async () => {
  const [dev, stranger] = [await withFix(), await member()];
  const [project, signature] = dev.url.split("/").slice(-2);
  const paths = [`${project}/${signature}`, `default/${signature}`, `${project}/%00`, `%ff/${"9".repeat(3_000)}`];
  for (const path of paths) {
    const page = await stranger.open(`${stranger.home}/errors/${path}`);
    expect([page.status, page.text]).toEqual([404, expect.stringContaining("no such error")]);
  }
  const { body } = (await dev.open(dev.url)).form("Retract");
  const action = `${dev.home}/errors/${project}/v1:${"0".repeat(32)}/retract`;
  expect((await post(dev, { action, body })).status).toBe(404);
});

test("each of an error's fixes has a card, and can be corrected or retracted by itself", async (context) => {
  const dev = await withFix("Guard the coupon");
  await dev.agent.teach(trace(), "Load the coupon first", { expected: "another cause" });
  const page = await inChromium(context, dev);
  await page.goto(dev.url);
  expect(await page.locator("#fix").innerText()).toContain("Load the coupon first");
  await expectUsable(page, "error-with-two-fixes");

  await page.locator("#fix-2").getByText("Correct").click();
  expect(await page.getByLabel("What fixes it").inputValue()).toBe("Guard the coupon");
  await page.getByLabel("What fixes it").fill("Guard the coupon with ?.");
  await page.getByRole("button", { name: "Save the fix" }).click();
  await page.locator("#fix-2").waitFor();
  expect(await dev.known()).toMatchObject({
    fix: { text: "Guard the coupon with ?." },
    other_fixes: [{ text: "Load the coupon first" }],
  });

  await page.locator("#fix-2").getByRole("button", { name: "Retract" }).click();
  await page.getByText("The fix is retracted").waitFor();
  const { fix, other_fixes } = await dev.known();
  expect([fix.text, other_fixes]).toEqual(["Guard the coupon with ?.", undefined]);
});

test("the list finds an error by its path", async () => {
  const dev = await withFix();
  await dev.agent.debug(trace("price").replace("src/cart.mjs", "lib/basket.mjs"));
  await expect.poll(async () => rowsOf(await dev.open(`${dev.home}/errors`)).length).toBe(2);
  expect(rowsOf(await dev.open(`${dev.home}/errors?q=${encodeURIComponent("src/cart.mjs")}`))).toHaveLength(1);
});
