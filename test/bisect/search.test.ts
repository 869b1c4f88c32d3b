import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { choosePlaces, SEARCH_RUNS } from "../../src/relay/bisect/search.ts";
import { openRoot } from "../../src/relay/root.ts";
import { ScratchCopy } from "../../src/relay/scratch/scratch-copy.ts";
import { scratch, write } from "../support/projects.ts";
import { CHECK, check, countRuns, project, sum, WORKING } from "./support.ts";

const READS_MODE = 'assert.equal(fs.readFileSync(["mo", "de"].join(""), "utf8"), "on");';
/** Long enough for runs to be made two at a time. */
const WORKS = "await new Promise((resolve) => setTimeout(resolve, 200));";

test.each([
  ["no commit", () => 1],
  ["one commit", (at: number) => (at === 30 ? 201 : 1)],
  ["the newest commits", (at: number) => (at < 10 ? 21 : 1)],
])("any of 200 commits is found within the budget with suspicion on %s", (_, weigh) => {
  const weights = Array.from({ length: 201 }, (_, at) => weigh(at));
  const isEven = weights.every((weight) => weight === 1);
  for (const mayPair of [false, true]) {
    for (let culprit = 0; culprit < 200; culprit++) {
      let [from, to, runs, rounds] = [0, 201, 0, 0];
      for (; to - from > 1; rounds++) {
        const places = choosePlaces(weights, { from, to }, mayPair, SEARCH_RUNS - runs);
        runs += places.length;
        from = places.findLast((at) => at <= culprit) ?? from;
        to = places.find((at) => at > culprit) ?? to;
      }
      expect(runs).toBeLessThanOrEqual(SEARCH_RUNS);
      if (isEven) expect(rounds).toBeLessThanOrEqual(mayPair ? 5 : 8);
    }
  }
});

test("a regression in a long history is found in 12 runs at most, also in a file that the failure does not load", async () => {
  const counter = join(scratch(), "runs");
  const counts = `fs.appendFileSync("${counter}", "x");`;
  const shop = project({ ...WORKING, mode: "on", "check.mjs": check(counts + WORKS + READS_MODE) });
  shop.addSteps(200, (at) =>
    at === 61 ? ["mode", "off"] : at % 20 ? ["notes", `${at}`] : ["src/sum.mjs", `${sum()}// ${at}`],
  );
  const report = await shop.bisect(CHECK, { flags: ["--good", shop.first] });
  expect(report).toMatchObject({ verdict: "commit", commit: { subject: "Step 61" }, runs: statSync(counter).size });
  // Up to two of them show that HEAD fails.
  expect(report.runs).toBeLessThanOrEqual(2 + 12);
});

test.each([
  ["in another way", "throw new Error('the port is in use')"],
  ["in the same way", "process.exit(1)"],
])("a command that fails %s beside a second run of itself still leads to the right commit", async (_, clash) => {
  const lock = JSON.stringify(join(scratch(), "lock"));
  const script = `import * as fs from "node:fs";
try { fs.mkdirSync(${lock}); } catch { ${clash}; }
${WORKS}
fs.rmdirSync(${lock});
process.exit(fs.readFileSync("mode", "utf8") === "on" ? 0 : 1);
`;
  const shop = project({ mode: "on", "check.mjs": script });
  shop.addSteps(12, (at) => (at === 9 ? ["mode", "off"] : ["notes", `${at}`]));
  const report = await shop.bisect(CHECK, { flags: ["--good", shop.first] });
  expect(report).toMatchObject({ verdict: "commit", commit: { subject: "Step 9" } });
});

test("a flaky test is not blamed on the commit that a search in pairs leads to", async () => {
  // It passes only in every third run, so never twice in a row.
  const fails = 'assert.ok(run % 3 === 2, "lost the race");';
  const shop = project({ ...WORKING, "check.mjs": check(countRuns() + WORKS + fails) });
  shop.addSteps(12, (at) => ["notes", `${at}`]);
  expect(await shop.bisect(CHECK, { flags: ["--good", shop.first] })).toMatchObject({ verdict: "flaky" });
});

test("ignored files are not removed through a link that an old commit has in place of their folder", async () => {
  const outside = write(scratch(), { "local.json": "{}" });
  const shop = project({ ".gitignore": "local.json\n", "settings/base.json": "{}", "settings/local.json": "{}" });
  const copy = await ScratchCopy.of(await openRoot(shop.root));
  onTestFinished(() => copy.remove());
  await copy.link("settings", outside);
  expect(await copy.removeIgnored()).toEqual([]);
  expect(existsSync(join(outside, "local.json"))).toBe(true);
});
