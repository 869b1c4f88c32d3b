import { expect, test } from "vitest";
import { COMMAND, dejabug, developer, FIXED, storedFix } from "../proof/support.ts";
import { failureOf, repository, SHOP, trace, write } from "../support/projects.ts";
import { newUser } from "../support/users.ts";
import { errorsPage, nextOf, rowsOf } from "./lists-support.ts";
import { expectUsable, inChromium, member } from "./support.ts";

const links = (html: string, to: string) =>
  [...html.matchAll(new RegExp(`href="([^"]*/${to}/[^"]+)"`, "g"))].map(([, href]) => href);

test("with nothing stored, each list says what would fill it", async (context) => {
  const dev = await member();
  const page = await inChromium(context, dev);
  for (const [path, text] of Object.entries({
    logs: "No debug logs",
    sessions: "No sessions",
    feedback: "No feedback",
    patterns: "No patterns yet",
  })) {
    await page.goto(`${dev.home}/${path}`);
    await page.getByText(text, { exact: true }).waitFor();
    await expectUsable(page, `${path}-empty`);
  }
});

test("a log shows the files that were read, the answer, the outcome and the agent's feedback", async (context) => {
  const reader = await member();
  const dev = await developer({ user: { team: reader.team } });
  const { debug_log_id: debugLogId } = await dev.debug(dev.error(), { reproCommand: COMMAND });
  dev.edit(FIXED);
  await dev.verify({ debugLogId });
  await dev.debug("KeyError: 'region'");
  await dev.report(await dev.debug("Error: connect ECONNREFUSED 127.0.0.1:5432"), "failed", {
    finalFix: "Raise the pool's timeout to 30 s",
    newError: "Error: timeout expired",
    toolFeedback: "It did not say that the database runs in docker compose.",
  });
  await expect.poll(async () => (await reader.open(`${reader.home}/logs`)).text).toContain("Fix failed");

  const page = await inChromium(context, reader);
  await page.goto(`${reader.home}/logs`);
  expect(await page.locator(".rows .end").allInnerTexts()).toEqual(["Fix failed", "No outcome", "Verified"]);
  await expectUsable(page, "logs");
  await page.getByRole("link", { name: "TypeError" }).click();
  expect(await page.locator(".files").innerText()).toContain("src/cart.mjs");
  expect(await page.locator(".facts").innerText()).toContain(dev.email);
  await expectUsable(page, "log");

  await page.goto(`${reader.home}/feedback`);
  await page.getByText("runs in docker compose").waitFor();
  await expectUsable(page, "feedback");
  await page.getByRole("link", { name: "ECONNREFUSED" }).click();
  await page.getByText("Raise the pool's timeout").waitFor();
});

test("a fix that is proved under dejabug run shows in its log, when the error returns, and once retracted", async (context) => {
  const [dev, root] = [await member(), repository()];
  const mate = await newUser({ team: dev.team });
  const error = failureOf(root);
  const run = (user) => dejabug(user, root, ["run", "--", ...COMMAND.split(" ")]);
  const { project } = JSON.parse((await dejabug(mate, root, ["memory", "show", "--json"], { stdin: error })).stdout);
  await run(dev.agent);
  await mate.debug(error, { project });
  write(root, FIXED);
  await run(dev.agent);
  await storedFix(mate, error, { project });

  // The line that was fixed stays, and the same error is thrown before it.
  write(root, { "src/cart.mjs": `${FIXED["src/cart.mjs"]}total = ${SHOP["src/cart.mjs"].replace("export ", "")}` });
  await run(dev.agent);
  const logs = async () => rowsOf(await dev.open(`${dev.home}/logs`));
  await expect
    .poll(logs)
    .toEqual([
      expect.stringMatching(/Seen in a run No fix proved$/),
      expect.stringMatching(/No outcome$/),
      expect.stringMatching(/Seen in a run Verified$/),
    ]);

  const page = await inChromium(context, dev);
  await page.goto(`${dev.home}/logs`);
  await page.getByRole("link", { name: "TypeError" }).last().click();
  expect(await page.locator(".added").textContent()).toContain("order.coupon?.amount");
  await expectUsable(page, "log-of-run");
  await page.goto(dev.home);
  expect(await page.locator("#coming-back").innerText()).toMatch(/observed by.*coupon\?\.amount.*Did the fix hold/s);
  await expectUsable(page, "overview-coming-back");

  await dejabug(mate, root, ["memory", "retract"], { stdin: error });
  const { stdout } = await dejabug(mate, root, ["memory", "show"], { stdin: error });
  expect(stdout).toContain("its fix was retracted");
  expect(stdout).toMatch(new RegExp(`${mate.email} retracted this fix on .*, observed by ${dev.email}`));
  expect(stdout).toMatch(/\| @@ .*\| \+ .*coupon\?\.amount.*dejabug memory restore v2:\w+ --fix \d+/s);
  expect(stdout).not.toContain("An earlier fix");
});

test("pages of logs hold each one once, and a made-up place in the list is refused", async () => {
  const { agent, open, home } = await member();
  const answers = await Promise.all(Array.from({ length: 35 }, (_, n) => agent.debug(trace(`field${n}`))));
  const paged = async () => {
    const first = await open(`${home}/logs`);
    const rest = nextOf(first) ? (await open(nextOf(first))).html : "";
    return links(first.html + rest, "logs").sort();
  };
  await expect.poll(paged).toEqual(answers.map(({ debug_log_id }) => `${home}/logs/${debug_log_id}`).sort());
  expect((await open(`${home}/logs?after=soon`)).status).toBe(400);
  expect((await open(`${home}/logs/%00`)).status).toBe(404);
  expect((await open(`${home}/sessions/%00`)).status).toBe(404);
});

test("sessions are searched by their fixes, and one shows what was tried and run", async (context) => {
  const dev = await member();
  const { call } = dev.agent;
  await call("start_debug_session", { title: "Slow search on large carts", language: "sql" });
  const { session_id } = await call("start_debug_session", {
    title: "Checkout crashes for guests",
    description: "Only when the cart has no coupon.",
    stack_trace: trace(),
    language: "javascript",
    tags: ["checkout", "guest"],
  });
  await call("record_command", { session_id, command: "npm test", output: "1 failed, 41 passed", exit_code: 1 });
  await call("add_fix", { session_id, description: "Clear the cache", worked: false, notes: "No change." });
  await call("add_fix", {
    session_id,
    description: "Default the discount",
    code_snippet: "coupon?.amount ?? 0",
    worked: true,
  });

  const page = await inChromium(context, dev);
  await page.goto(`${dev.home}/sessions`);
  await expectUsable(page, "sessions");
  await page.getByRole("searchbox").fill("discount");
  await page.keyboard.press("Enter");
  await page.waitForURL(/q=discount/);
  expect(await page.locator(".subject").allInnerTexts()).toEqual(["Checkout crashes for guests"]);
  await page.getByRole("link", { name: "Checkout crashes" }).click();
  await page.getByText("npm test").click();
  await page.getByText("1 failed, 41 passed").waitFor();
  expect(await page.locator(".entry .badge").allInnerTexts()).toEqual(["Tried", "Worked"]);
  await expectUsable(page, "session");
  expect(links((await dev.open(`${dev.home}/sessions?status=open`)).html, "sessions")).toHaveLength(1);
});

test("patterns are those of the project last debugged, and each count is that of the error that it links to", async (context) => {
  const dev = await member();
  await dev.agent.debug("KeyError: 'region'", { project: "billing" });
  for (const text of [trace(), `${trace()}\n`, `Failed:\n${trace()}`, `Again:\n${trace()}`, trace("sum"), trace("id")])
    await dev.agent.debug(text, { project: "shop" });
  await expect.poll(async () => (await dev.open(`${dev.home}/patterns`)).text).toContain("Recurring errors");

  const page = await inChromium(context, dev);
  await page.goto(`${dev.home}/patterns`);
  await page.getByText("3 different errors within two hours").waitFor();
  await expectUsable(page, "patterns");
  const recurring = page.locator("section", { hasText: "Recurring errors" });
  expect(await recurring.innerText()).toMatch(/TypeError in .*cart\.mjs\s+3 different errors, met \d times in all/);
  const rows = await recurring.locator("details li").all();
  expect(rows).toHaveLength(3);
  for (const row of rows) {
    const [count] = /\d+ sightings?/.exec(await row.innerText());
    expect((await dev.open(await row.getByRole("link").getAttribute("href"))).html).toContain(`>${count}<`);
  }
});

test("a list of errors goes on after one whose signature is weak", async () => {
  const dev = await member();
  await dev.agent.debug(trace());
  const after = `1.${Date.now() + 60_000}.prj_${"0".repeat(20)}.v2:weak-${"0".repeat(32)}`;
  await expect.poll(async () => rowsOf(await errorsPage(dev, { after }))).toHaveLength(1);
});
