import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { changeLimits } from "../../src/client/admin.ts";
import { readInstance } from "../../src/host/instance.ts";
import { dejabug, PATCH } from "../proof/support.ts";
import { runCli } from "../support/cli.ts";
import { scratch, trace, write } from "../support/projects.ts";
import { createReporter, hash } from "./support.ts";

const [BUG, OTHER] = [trace("amount"), trace("discount")];
const admin = (...args: string[]) => runCli(["admin", ...args, "--data", inject("gateway").dataDir]);
const PULL = { isDefault: false, pullRequest: "7" };

test("runs count in the order of their commits, however they arrive", async () => {
  const { report, history } = await createReporter();
  await report(4, [BUG]);
  await report(2, [BUG]);
  expect(await history(BUG)).toMatchObject({ status: "failing", commit: hash(2) });
  await report(3, []);
  await report(1, []);
  expect(await history(BUG)).toMatchObject({ status: "failing", commit: hash(4) });

  expect((await report(6, [])).ended).toMatchObject([{ lastFailure: { commit: hash(4) }, isFlaky: false }]);
  await report(5, [BUG, OTHER]);
  for (const error of [BUG, OTHER]) expect(await history(error)).toMatchObject({ status: "fixed", commit: hash(6) });
  await report(7, [BUG]);
  expect(await history(BUG)).toMatchObject({ status: "failing", commit: hash(7) });
});

test("one job's pass neither ends another's failure nor makes it flaky", async () => {
  const { report, history } = await createReporter();
  await report(1, [BUG], { job: "test (Windows)" });
  await report(1, []);
  await report(2, []);
  await report(2, [], { job: "test (Windows)", command: "npm test -- --shard=2/2" });
  expect(await history(BUG)).toMatchObject({ status: "failing", summary: expect.stringContaining("(Windows)") });
  await report(3, [], { job: "test (Windows)" });
  expect(await history(BUG)).toMatchObject({ status: "fixed", commit: hash(3) });
});

test("parts of a matrix that nothing tells apart pass only when all of them do", async () => {
  const { report, history } = await createReporter();
  const failing = { status: "failing", commit: hash(1) };
  for (const [n, attempt, parts] of [
    [1, "a", [[], [BUG]]],
    [1, "b", [[], [BUG]]],
    [2, "c", [[BUG], []]],
    [3, "d", [[]]],
  ]) {
    for (const [index, errors] of parts.entries()) {
      await report(n, errors, { attempt, step: `part${index}` });
      if (attempt !== "a" || index > 0) expect(await history(BUG)).toMatchObject(failing);
    }
  }
  expect((await report(3, [], { attempt: "d", step: "part1" })).ended).toHaveLength(1);
  expect(await history(BUG)).toMatchObject({ status: "fixed", commit: hash(3) });
});

test("a flake counts the passes before its first failure, each run once, and is broken once it always fails", async () => {
  const { report, history, lookup } = await createReporter();
  await report(1, []);
  await report(1, []);
  for (const _ of [1, 2]) await report(1, [BUG], { id: "twice" });
  expect(await lookup(BUG)).toMatchObject({ seen_count: 1, history: { status: "flaky", failed: 1, runs: 3 } });
  await report(2, [BUG]);
  expect(await history(BUG)).toMatchObject({ status: "flaky" });
  await report(3, [BUG]);
  expect(await history(BUG)).toMatchObject({ status: "failing" });

  await report(4, [], {}, { failures: [{ text: OTHER, wasRetried: true }] });
  expect(await history(OTHER)).toMatchObject({ status: "flaky", failed: 1, runs: 2 });
});

test("pull requests change nothing that is known of the default branch", async () => {
  const { report, history } = await createReporter();
  await report(1, [BUG], PULL);
  expect((await history(OTHER)).summary).toContain("No run of the default branch");
  await report(1, [BUG]);
  const before = await history(BUG);
  for (let n = 1; n < 17; n++) for (const errors of [[BUG], []]) await report(n, errors, PULL);
  expect(await history(BUG)).toEqual({ ...before, status: "failing" });
  expect(await report(2, [], { pullRequest: "7" })).toMatchObject({ status: 400 });
});

test("a flake on a pull request leaves the default branch's failure fixed, unless it was known before", async () => {
  const { report, history } = await createReporter();
  for (const errors of [[OTHER], []]) await report(1, errors, PULL);
  await report(2, [BUG, OTHER]);
  for (const errors of [[BUG], []]) await report(2, errors, PULL);
  expect((await report(3, [])).ended.map(({ isFlaky }) => isFlaky).sort()).toEqual([false, true]);
  expect(await history(OTHER)).toMatchObject({ status: "flaky" });

  for (const errors of [[BUG], []]) await report(4, errors, PULL);
  const summary = expect.stringContaining("passed and failed on one tree on pull request 7");
  expect(await history(BUG)).toMatchObject({ status: "fixed", commit: hash(3), summary });
  await report(5, [BUG], PULL);
  expect((await report(6, [], PULL)).ended).toMatchObject([{ isFlaky: true }]);
});

test("a step that tries its command again shows a flake, and holds back no later pass", async () => {
  const { report, history } = await createReporter();
  const same = { attempt: "a", step: "test" };
  for (const _ of [1, 2]) await report(1, [OTHER], same);
  for (const errors of [[], [BUG], [], [BUG]]) await report(2, errors, same);
  expect(await history(BUG)).toMatchObject({ status: "flaky", failed: 2, runs: 4 });
  expect(await history(OTHER)).toMatchObject({ status: "fixed", commit: hash(2) });
});

test("an error that a red rerun lacked is not taken to be ended by the next change", async () => {
  const { report } = await createReporter();
  await report(1, [BUG, OTHER]);
  await report(1, [BUG]);
  const { ended } = await report(2, []);
  expect(ended.filter(({ isFlaky }) => isFlaky)).toMatchObject([{ text: expect.stringContaining("discount") }]);
  expect(ended).toHaveLength(2);
});

test("a job keeps its failures when its command reports in another way", async () => {
  const { report, history } = await createReporter();
  await report(1, [BUG]);
  await report(2, [BUG], { command: "npm test -- --junitxml out/2.xml" });
  await report(3, [], { command: "npm test -- --reporter=junit --outputFile.junit=out/3.xml" });
  expect(await history(BUG)).toMatchObject({ status: "fixed", commit: hash(3) });
});

test("a weak text has no history, and a red run is not said to have passed", async () => {
  const { report, history } = await createReporter();
  await report(1, ["BUILD FAILED"]);
  expect(await history("BUILD FAILED")).toBeUndefined();
  expect(await history(BUG)).toMatchObject({ status: "new", summary: expect.stringContaining("may not have got") });
});

test("a flake's chance result neither demotes nor proves a fix, and its real fix is stored", async () => {
  const { report, lookup, user, name, post } = await createReporter();
  await report(1, [BUG, OTHER]);
  const prove = (id: string, controlled: boolean) =>
    post("proofs", { proofs: [{ id, text: OTHER, command: "npm test", diff: PATCH, omitted: [], controlled }] });
  await user.teach(BUG, "Wait for the coupon to load.", { project: name });
  // CI's key is its maker's, and CI lacks the fix that they have not pushed yet.
  await report(1, [BUG, OTHER]);
  await report(1, []);
  await post("sightings", { text: BUG, command: "npm test", witness: {}, foundFixes: [] });
  await user.debug(`${BUG}\n`, { project: name, expected: "It passes." });
  expect(await lookup(BUG)).toMatchObject({ state: "confirmed", seen_count: 5 });

  expect((await prove("chance", false)).fixes).toEqual([]);
  expect((await prove("real", true)).fixes).toHaveLength(1);
});

test("bisection is given the commits at which this failure's job passed", async () => {
  const { report, post } = await createReporter();
  for (const n of [1, 2]) await report(n, []);
  await report(3, [BUG]);
  await report(3, [], { command: "npm run lint" });
  const list = async (about: object) => (await post("ci/passes", about)).passes.map((it) => [it.commit, it.match]);
  expect(await list({ command: "npx vitest", text: BUG })).toEqual([2, 1].map((n) => [hash(n), "test"]));
  expect(await list({ command: "npm run lint" })).toEqual([[hash(3), "command"]]);
});

test("what is stored stops growing, and goes through a rebuild, a backup and forgetting", async () => {
  const { report, lookup, user, team, name, post } = await createReporter();
  const folder = scratch();
  const backUp = async () => (await dejabug(user, folder, ["export"])).stdout;
  const listTypes = (backup: string) => backup.match(/(?<="type":")\w+/g).sort();
  await report(1, []);
  for (let n = 2; n <= 45; n++) await report(n, [BUG], { url: `https://ci.example.com/runs/${n}` });
  const { url: _, ...known } = await lookup(BUG);
  expect(known).toMatchObject({ seen_count: 44, history: { status: "failing", commit: hash(2) } });
  const backup = await backUp();
  expect(listTypes(backup)).toEqual(["ran", ...Array(20).fill("sighted"), "tested"]);

  expect(await admin("rebuild", "--workspace", team)).toMatchObject({ code: 0 });
  expect(await lookup(BUG)).toMatchObject(known);

  const other = await createReporter({ name });
  write(folder, { "backup.jsonl": backup });
  expect(await dejabug(other.user, folder, ["import", join(folder, "backup.jsonl"), "--yes"])).toMatchObject({
    code: 0,
  });
  expect(await other.lookup(BUG)).toMatchObject(known);
  await other.report(46, []);
  expect(await other.history(BUG)).toMatchObject({ status: "fixed", commit: hash(46) });

  await post("forget", { text: BUG });
  expect((await report(46, [])).ended).toEqual([]);
  expect(await lookup(BUG)).toMatchObject({ state: "unseen", history: { status: "new" } });
  expect(listTypes(await backUp())).toEqual(["ran"]);
});

test("at the storage limit a new failure is not recorded, and a pass still ends an old one", async () => {
  const { report, lookup, history, team } = await createReporter();
  await report(1, [BUG]);
  const { url, dataDir } = inject("gateway");
  await changeLimits({ origin: url, token: (await readInstance(dataDir)).adminToken, direct: true }, team, {
    storage: "1KB",
  });
  await expect.poll(async () => (await report(1, [BUG])).note).toContain("at a limit");
  await report(2, [OTHER], {}, { passed: [(await lookup(BUG)).signature] });
  expect(await history(BUG)).toMatchObject({ status: "fixed" });
  expect(await lookup(OTHER)).toMatchObject({
    state: "unseen",
    history: { summary: expect.stringContaining("not green") },
  });
});
