import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { failureOf, git, repository, SHOP, trace, write } from "../support/projects.ts";
import { journalUser, teammates } from "./support.ts";

const lines = (word: string) => Array.from({ length: 40 }, (_, n) => `// ${word} ${n}\n`).join("");

/** git's times are in whole seconds, so this one is dated a minute on. */
function commitLater(root: string) {
  git(root, "add", "--all");
  const env = { ...process.env, GIT_COMMITTER_DATE: new Date(Date.now() + 60_000).toISOString() };
  execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "-m", "later"], {
    cwd: root,
    env,
  });
}

function learnAbout(user, causeFile: string) {
  const entry = { problem: "The coupon is ignored", rootCause: { causeFile, fixDescription: "Read it" } };
  return user.call("import_sessions", { payload: { version: "1.0", entries: [entry] } });
}

test("fixes are found by their own words and their errors', from memory and from the journal alike", async () => {
  const [ana, ben] = await teammates();
  await ana.teach(trace("amount"), "Give the coupon a default");
  await ana.teach("Error: connect ECONNREFUSED 127.0.0.1:6379", "Start Redis first");
  await ana.solve(trace("rate"), "Load the tax table", { title: "Fails in Zürich" });
  const session_id = await ana.start({ title: "Totals are a cent out" });
  await ana.call("add_fix", { session_id, description: "Round once, at the end", worked: true });
  await ana.start({ title: "Totals flicker, and nobody knows why" });

  const fixesFor = async (query: string) => (await ben.recall(query)).map(({ fix }) => fix.text);
  expect(await fixesFor("how did we fix redis?")).toEqual(["Start Redis first"]);
  expect(await fixesFor("defaulting coupons")).toEqual(["Give the coupon a default"]);
  expect(await fixesFor("zurich")).toEqual(["Load the tax table"]);
  expect(await fixesFor("totals")).toEqual(["Round once, at the end"]);
  expect(await fixesFor("TypeError undefined amount")).toEqual(["Give the coupon a default", "Load the tax table"]);
  expect((await ben.recall(trace("rate")))[0]).toMatchObject({ relevance: 100, fix: { author: ana.email } });
  expect(await fixesFor('"(*) NEAR ^ -')).toEqual([]);
  expect(await ben.recall("redis", { project: "another" })).toEqual([]);
});

test("a diagnosis with no fix is recalled until somebody says that it is wrong", async () => {
  const dev = await journalUser();
  const answer = await dev.debug("Error: listen EADDRINUSE: address already in use :::3000");
  expect(await dev.recall("address in use")).toMatchObject([{ state: "seen", diagnosis: { text: answer.root_cause } }]);
  await dev.report(answer, "diagnosis_wrong");
  expect(await dev.recall("address in use")).toEqual([]);
});

test("a proved fix names where it threw and where the cause was, and sinks once that file is rewritten", async () => {
  const dev = await journalUser();
  const main = SHOP["main.mjs"] + lines("main");
  const root = repository({ files: { ...SHOP, "main.mjs": main } });
  await dev.relay(root, {}, ["--allow-run", "node main.mjs"]);
  await dev.teach("RangeError: the coupon has expired", "Renew the coupon");
  await dev.debug(failureOf(root), { reproCommand: "node main.mjs" });
  write(root, { "main.mjs": main.replace("sum: 5", "sum: 5, coupon: { amount: 0 }") });
  await dev.call("debug_verify", { command: "node main.mjs" });
  commitLater(root);

  const [proved, reported] = await dev.recall("coupon", { explain: true });
  expect(proved).toMatchObject({
    stale: false,
    fix: { evidence: "observed" },
    rootCause: { errorFile: "src/cart.mjs", causeFile: "main.mjs" },
    _explanation: {
      evidence: { factor: 1 },
      drift: { reason: expect.stringContaining("3%") },
      matched_words: ["coupon"],
    },
  });
  expect(proved.confidence).toBeGreaterThan(reported.confidence);

  write(root, { "main.mjs": lines("rewritten") });
  commitLater(root);
  expect(await dev.recall("coupon")).toMatchObject([{ fix: { text: "Renew the coupon" } }, { stale: true }]);

  rmSync(join(root, "main.mjs"));
  commitLater(root);
  expect((await dev.recall("coupon", { explain: true }))[1]._explanation.drift.reason).toContain("deleted");
});

test("committing a file that was new when it was fixed does not make the fix stale", async () => {
  const dev = await journalUser();
  const root = write(repository(), { "coupon.mjs": lines("new") });
  await dev.relay(root);
  await learnAbout(dev, "coupon.mjs");
  commitLater(root);
  expect(await dev.recall("coupon", { explain: true })).toMatchObject([
    { stale: false, _explanation: { drift: { factor: 1 } } },
  ]);
});

test("a relay tells nothing of a file that git ignores, whether or not it is still there", async () => {
  const dev = await journalUser();
  const root = repository({ files: { ...SHOP, "local.mjs": lines("private") } });
  await dev.relay(root);
  await learnAbout(dev, "local.mjs");
  git(root, "rm", "--cached", "local.mjs");
  commitLater(write(root, { ".gitignore": "local.mjs\n" }));

  const untold = [{ _explanation: { drift: { reason: "No relay could compare its files." } } }];
  expect(await dev.recall("coupon", { explain: true })).toMatchObject(untold);
  rmSync(join(root, "local.mjs"));
  expect(await dev.recall("coupon", { explain: true })).toMatchObject(untold);
});

test("patterns name what recurs, the hot file, the regression and the cluster, with rates and suggestions", async () => {
  const [ana, ben] = await teammates();
  await ana.teach(trace("amount"), "A fix that does not hold");
  await ana.debug(trace("amount"), { expected: "again" });
  await ana.teach(trace("rate"), "A fix that holds");
  await ben.debug(trace("rate"));
  await ben.start({ stack_trace: "KeyError: 'sku'" });

  const { patterns, suggestions, telemetry } = await ben.call("debug_patterns", {});
  expect(patterns).toMatchObject([
    { type: "regression", state: "unproven", error: expect.stringContaining("amount") },
    { type: "recurring_error", errorType: "TypeError", file: "src/cart.mjs", count: 4 },
    { type: "hot_file", file: "src/cart.mjs", percent: 80 },
    { type: "error_cluster", count: 3 },
  ]);
  expect(suggestions[1]).toEqual({ patterns: [2], text: expect.stringContaining("null checks") });
  expect(telemetry).toMatchObject({ encounters: 5, errors: 3, fixRate: 33, memoryHitRate: 50 });
});

test("an empty project has no patterns, and asking makes nothing", async () => {
  const dev = await journalUser();
  expect(await dev.call("debug_patterns", {})).toMatchObject({ patterns: [], telemetry: { errors: 0, fixRate: 0 } });
  expect((await dev.fail("debug_recall", { query: " " })).message).toContain("cannot be empty");
});
