import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { clone, commit, repository, write } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";
import { dejabug, developer } from "./support.ts";

const COMMAND = "node --test";
const RUN = ["run", "--", ...COMMAND.split(" ")];
const outputOf = (cwd: string) => spawnSync(process.execPath, ["--test"], { cwd, encoding: "utf8" }).stdout;
const testOf = (name: string, from: string, check: string) =>
  `import assert from "node:assert";\nimport { test } from "node:test";\nimport * as it from "${from}";\ntest("${name}", () => ${check});\n`;

// Either fault makes the one test fail with the same values.
const PRICE = {
  good: "export function price(item) {\n  return item.cents;\n}\n",
  bad: "export function price(item) {\n  return item.cents * 2;\n}\n",
};
const TOTAL = {
  good: 'import { price } from "./price.mjs";\nexport function total(item) {\n  return price(item);\n}\n',
  bad: 'import { price } from "./price.mjs";\nexport function total(item) {\n  return price(item) + price(item);\n}\n',
};
const TWO_CAUSES = {
  "src/price.mjs": PRICE.good,
  "src/total.mjs": TOTAL.good,
  "total.test.mjs": testOf("totals an item", "./src/total.mjs", "assert.equal(it.total({ cents: 5 }), 5)"),
};

test("two bugs that fail one assertion each keep their fix, and each checkout gets its own first", async () => {
  const team = unique("team");
  const origin = repository({ files: TWO_CAUSES });
  const withBug = (files) => {
    const root = write(clone(origin, "shop"), files);
    commit(root);
    return root;
  };
  const bugs = [
    { file: "src/price.mjs", ...PRICE },
    { file: "src/total.mjs", ...TOTAL },
  ];
  const dev = await newUser({ team });
  for (const [index, { file, good, bad }] of bugs.entries()) {
    const root = withBug({ [file]: bad });
    const { stderr } = await dejabug(dev, root, RUN);
    expect(stderr).toContain(index === 0 ? "new to the project" : "may be another cause");
    write(root, { [file]: good });
    expect((await dejabug(dev, root, RUN)).stderr).toContain("Learned the fix");
  }

  for (const [{ file, bad }, other] of [bugs, bugs.toReversed()]) {
    const teammate = await developer({ root: withBug({ [file]: bad }), command: COMMAND, user: { team } });
    const output = outputOf(teammate.root);
    expect(await teammate.lookup(output)).toMatchObject({
      state: "confirmed",
      fix: { diff: expect.stringContaining(file), presence: "absent", applies: true },
      other_fixes: [{ diff: expect.stringContaining(other.file), presence: "present", state: "confirmed" }],
    });
    expect(await teammate.debug(output)).toMatchObject({
      state_now: "confirmed",
      fixes: [{ source: "memory", edits: [{ file }] }],
    });
    const { stderr } = await dejabug(teammate, teammate.root, RUN);
    expect(stderr.indexOf(`+++ b/${file}`)).toBeLessThan(stderr.indexOf(`+++ b/${other.file}`));
  }

  const withoutRelay = await dev.debug(outputOf(withBug({ "src/price.mjs": PRICE.bad })), { project: "shop" });
  expect(withoutRelay.fixes[0].confidence).toBeLessThan(0.7);
  expect(withoutRelay.memory.other_fixes).toHaveLength(1);
});

const PARTS = ["cart", "tax", "stock"];
const source = (name: string, isFixed: boolean) => ({
  [`src/${name}/index.mjs`]: `export function run(order) {\n  return order.${name}${isFixed ? "?" : ""}.${name}Size;\n}\n`,
});
const THREE_FAILURES = Object.assign(
  {},
  ...PARTS.map((name) => ({
    ...source(name, false),
    [`${name}.test.mjs`]: testOf(`runs ${name}`, `./src/${name}/index.mjs`, "it.run({})"),
  })),
);

test("every failure of a run is recorded under its own file, and learned, though they are fixed one by one", async () => {
  const dev = await newUser({ path: "/mcp/all" });
  const root = repository({ files: THREE_FAILURES });
  const output = outputOf(root);
  await dejabug(dev, root, RUN);
  const recorded = await dev.lookup(output, { project: "shop" });
  expect([recorded, ...recorded.other_errors].map(({ state }) => state)).toEqual(["seen", "seen", "seen"]);
  const { patterns } = await dev.call("debug_patterns", { project: "shop" });
  expect(patterns.filter(({ type }) => type === "hot_file")).toEqual([]);

  for (const name of ["tax", "stock", "cart"]) {
    write(root, source(name, true));
    await dejabug(dev, root, RUN);
  }
  const learned = await dev.lookup(output, { project: "shop" });
  expect([learned, ...learned.other_errors].map(({ state }) => state)).toEqual(["confirmed", "confirmed", "confirmed"]);
  for (const name of PARTS) {
    const { matches } = await dev.call("debug_recall", { query: `src/${name}/index.mjs`, project: "shop" });
    const match = matches.find(({ problem }) => problem.includes(`${name}Size`));
    expect(match.rootCause.errorFile).toBe(`src/${name}/index.mjs`);
    expect(match.fix.diff).toContain(`+  return order.${name}?.${name}Size;`);
  }
});

const ONE_CAUSE = {
  "src/price.mjs": PRICE.bad,
  "a.test.mjs": testOf("prices a pen", "./src/price.mjs", "assert.equal(it.price({ cents: 5 }), 5)"),
  "b.test.mjs": testOf("prices a gift", "./src/price.mjs", "assert.ok(it.price({ cents: 7 }) < 9)"),
};

test("one command takes back a change that fixed several failures", async () => {
  const dev = await newUser();
  const root = repository({ files: ONE_CAUSE });
  const output = outputOf(root);
  await dejabug(dev, root, RUN);
  const { stderr } = await dejabug(dev, write(root, { "src/price.mjs": PRICE.good }), RUN);
  const commands = stderr.match(/memory retract .*/g);
  expect(commands).toHaveLength(1);
  const words = commands[0].split(" ");
  const retract = (signatures: string[], fix: string) =>
    dejabug(dev, root, ["memory", "retract", ...signatures, "--fix", fix]);
  const [signatures, fixes] = [words.slice(2, -2), words.at(-1)];
  const [firstFix] = fixes.split(",");
  expect((await retract(signatures, firstFix)).stderr).toContain("for each error");
  // Someone has already taken back the first.
  expect((await retract(signatures.slice(0, 1), firstFix)).code).toBe(0);
  expect((await retract(signatures, fixes)).stdout.match(/Retracted/g)).toHaveLength(1);
  const known = await dev.lookup(output, { project: "shop" });
  expect([known, ...known.other_errors].map(({ state }) => state)).toEqual(["seen", "seen"]);
});

test("debug_verify names every error to retract when one change fixed several", async () => {
  const dev = await developer({ files: ONE_CAUSE, command: COMMAND });
  const output = outputOf(dev.root);
  expect((await dev.verify()).verdict).toBe("still_failing");
  dev.edit({ "src/price.mjs": PRICE.good });
  const { notes } = await dev.verify();
  const words = /dejabug (memory retract .*)/.exec(notes.join("\n"))[1].split(" ");
  expect((await dejabug(dev, dev.root, words)).stdout.match(/Retracted/g)).toHaveLength(2);
  const known = await dev.lookup(output);
  expect([known, ...known.other_errors].map(({ state }) => state)).toEqual(["seen", "seen"]);
});

test("a failure that was only skipped is not learned with the one that was fixed", async () => {
  const dev = await newUser();
  const root = repository({ files: THREE_FAILURES });
  const output = outputOf(root);
  await dejabug(dev, root, RUN);
  const skipped = THREE_FAILURES["tax.test.mjs"].replace('test("', 'test.skip("');
  write(root, { ...source("cart", true), ...source("stock", true), "tax.test.mjs": skipped });
  expect((await dejabug(dev, root, RUN)).stderr).toContain("skips or silences a test");
  const { other_errors } = await dev.lookup(output, { project: "shop" });
  expect(other_errors.map(({ state }) => state)).toEqual(["seen", "seen"]);
});

test("a log that was opened on output too short to tell is proved by its command's own failure", async () => {
  const root = repository({ files: { ...TWO_CAUSES, "src/price.mjs": PRICE.bad } });
  const dev = await developer({ root, command: COMMAND });
  const output = outputOf(root);
  const answer = await dev.debug(output.trimEnd().split("\n").slice(-7).join("\n"));
  expect(answer.memory.weak).toBe(true);
  expect(await dev.verify({ debugLogId: answer.debug_log_id })).toMatchObject({ verdict: "still_failing" });
  dev.edit({ "src/price.mjs": PRICE.good });
  expect(await dev.verify({ debugLogId: answer.debug_log_id })).toMatchObject({ verdict: "verified" });
  expect(await dev.lookup(output)).toMatchObject({ state: "confirmed" });
});
