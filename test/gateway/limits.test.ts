import { setTimeout as sleep } from "node:timers/promises";
import { beforeEach, expect, inject, test } from "vitest";
import { changeLimits } from "../../src/client/admin.ts";
import { formatResetTime, type LimitChanges } from "../../src/core/limits.ts";
import { readInstance } from "../../src/host/instance.ts";
import { runCli } from "../support/cli.ts";
import { fakeRelay } from "../support/fake-relay.ts";
import { trace } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";

const { url, dataDir } = inject("gateway");
const operator = { origin: url, token: (await readInstance(dataDir)).adminToken, direct: true };

const limit = async (workspace: string, changes?: LimitChanges) =>
  (await changeLimits(operator, workspace, changes)).limits;
const command = (...args: string[]) => runCli(["admin", "limit", ...args, "--data", dataDir]);

// A count would start again in the middle of a test that ran over midnight.
beforeEach(async () => {
  const left = Date.parse(formatResetTime("daily", Date.now())) - Date.now();
  if (left < 30_000) await sleep(left + 100);
});

test("50 different calls at once, from two members on three projects, get exactly the 10 answers allowed", async () => {
  const team = unique("team");
  const members = [await newUser({ team }), await newUser({ team })];
  await limit(team, { daily: "10" });
  const calls = Array.from({ length: 50 }, (_, n) => ({ errorText: trace(`field${n}`), project: `p${n % 3}` }));
  const results = await Promise.all(calls.map((args, n) => members[n % 2].send("debug_error", args)));

  const refusals = results.filter(({ isError }) => isError).map(({ structuredContent }) => structuredContent.error);
  const message = expect.stringContaining(
    `It resets at ${formatResetTime("daily", Date.now())}. Do not retry before then`,
  );
  expect(refusals).toEqual(Array(40).fill({ code: "limit_reached", retryable: false, message }));

  // Each answer is one sighting, and a refused call left no log.
  const lookups = await Promise.all(calls.map((args) => members[0].call("lookup_error", args)));
  expect(lookups.map(({ seen_count }) => seen_count)).toEqual(results.map(({ isError }) => (isError ? 0 : 1)));
  expect(await limit(team)).toMatchObject([
    { period: "daily", used: 10, running: 0 },
    { period: "monthly", used: 10, running: 0 },
  ]);
});

test("double sends, lookups and reports are free, and work at the limit", async () => {
  const dev = await newUser();
  await limit(dev.email, { monthly: "1" });
  await dev.lookup(trace());
  const [first] = await Promise.all(Array.from({ length: 5 }, () => dev.debug(trace())));
  expect(await dev.debug(trace())).toMatchObject({ cached: true, debug_log_id: first.debug_log_id });

  expect((await dev.fail("debug_error", { errorText: trace("other") })).message).toContain("monthly limit of 1 ");
  await dev.report(first, "worked_modified", { finalFix: "Check for a coupon." });
  expect(await dev.lookup(trace())).toMatchObject({ state: "confirmed", seen_count: 1 });
  expect(await limit(dev.email)).toMatchObject([{ used: 1 }, { used: 1 }]);
});

test("a running call holds its place, and a refusal is not kept once the limit is raised", async () => {
  const dev = await newUser();
  await limit(dev.email, { daily: "1" });
  const relay = await fakeRelay(dev);
  const running = dev.debug(trace());
  const ask = await relay.nextAsk();
  expect((await dev.fail("debug_error", { errorText: trace("other") })).message).toContain("still running");
  expect((await limit(dev.email, { daily: "2" }))[0]).toMatchObject({ used: 0, running: 1 });
  relay.reply(ask, { sources: [], unread: [] });
  await running;

  const again = dev.debug(trace("other"));
  relay.reply(await relay.nextAsk(), { sources: [], unread: [] });
  expect(await again).toMatchObject({ cached: false, memory: { seen_count: 0 } });
});

test("a soft limit answers, with a warning from its last answer on", async () => {
  const dev = await newUser();
  await limit(dev.email, { monthly: "2:soft" });
  const notes = async (property: string) => String((await dev.debug(trace(property))).notes);

  expect(await notes("first")).not.toContain("limit");
  expect(await notes("second")).toContain("reached its soft monthly limit of 2");
  expect(await notes("third")).toContain(`It resets at ${formatResetTime("monthly", Date.now())}.`);
});

test("a team's limit leaves its member's private workspace alone, which is counted with no limit", async () => {
  const team = unique("team");
  const inTeam = await newUser({ team });
  const alone = await newUser({ email: inTeam.email });
  await limit(team, { daily: "0" });

  expect((await inTeam.fail("debug_error", { errorText: trace() })).code).toBe("limit_reached");
  await alone.debug(trace());
  expect((await limit(alone.email))[0]).toMatchObject({ limit: "none", is_default: true, used: 1 });
  expect((await limit(team))[0]).toMatchObject({ limit: "0", is_default: false, used: 0 });
});

test("the command sets one period without the other, goes back to the default, and shows both", async () => {
  const { email } = await newUser();
  await limit(email, { daily: "5", monthly: "7" });
  expect(JSON.parse((await command(email.toUpperCase(), "--monthly", "1000:soft", "--json")).stdout)).toMatchObject({
    workspace: email,
    limits: [{ limit: "5" }, { limit: "1000:soft" }],
  });
  await limit(email, { daily: "default" });

  expect((await command(email)).stdout.split("\n").map((line) => line.split(/ {2,}/))).toEqual([
    ["PERIOD", "LIMIT", "USED", "RUNNING", "RESETS"],
    ["daily", "none (default)", "0", "0", formatResetTime("daily", Date.now())],
    ["monthly", "1000:soft", "0", "0", formatResetTime("monthly", Date.now())],
    ["Storage: 0 KB used. The limit is 2GB (default)."],
    [""],
  ]);
});

test.each([
  ["owner@localhost", { daily: "lots" }, "daily: must be a whole number like 10, a soft limit like 1000:soft"],
  ["owner@localhost", { monthly: "" }, "monthly: must be a whole number"],
  ["no-such-team", { daily: "1" }, "There is no team no-such-team."],
  ["nobody@example.com", {}, "There is no user nobody@example.com."],
  ["private", {}, "a user's address for their private workspace"],
  ["two words", {}, "a team's slug"],
])("%s with %j names the cause", async (workspace, changes, cause) => {
  await expect(limit(workspace, changes)).rejects.toThrow(cause);
});
