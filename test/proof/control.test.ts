import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, posix } from "node:path";
import { describe, expect, test } from "vitest";
import { listDiffLines, listPatchedFiles } from "../../src/core/fixes/diff.ts";
import { JOB_TOOLS } from "../support/jobs.ts";
import { needs } from "../support/programs.ts";
import { clone, commit, git, repository, SHOP, scratch, write } from "../support/projects.ts";
import { unique } from "../support/users.ts";
import { COMMAND, dejabug, developer, FIXED, outputOf, PATCH, SUM, SUM_FIXED, SUM_TEST, storedFix } from "./support.ts";

const OUTSIDE = { verdict: "unproven", reason: expect.stringMatching(/flaky, or the cause was outside the tree/) };
const EXPECTATION = { verdict: "unproven", reason: expect.stringContaining("expectations or snapshots") };

/** Its runs fail where `outcomes` has an F. */
function flakyProgram(outcomes: string) {
  const counter = JSON.stringify(join(write(scratch(), { runs: "" }), "runs"));
  return `import fs from "node:fs";
const run = fs.readFileSync(${counter}).length;
fs.appendFileSync(${counter}, ".");
if ("${outcomes}"[run] === "F") throw new RangeError("the lock was not released");
`;
}

describe("a cause outside the tree stores nothing that changed beside it:", () => {
  test("an install, whose reported fix stays first", async () => {
    const main = 'import pad from "left-pad";\nconsole.log(pad);\n';
    const dev = await developer({ files: { ".gitignore": "node_modules\n", "main.mjs": main, "theme.css": "a{}\n" } });
    const error = dev.error();
    await dev.teach(error, "Run `npm ci`.");
    await dev.verify();
    dev.edit({ "node_modules/left-pad/index.js": "module.exports = 1;\n", "theme.css": "a{color:red}\n" });
    expect(await dev.verify()).toMatchObject(OUTSIDE);
    const { fix, other_fixes } = await dev.lookup(error);
    expect([fix.text, other_fixes]).toEqual(["Run `npm ci`.", undefined]);
  });

  test.each([
    ["ignored", ".env\n"],
    ["tracked", ""],
  ])("a .env that is %s", async (_, ignored) => {
    const main = `import fs from "node:fs";\nif (!fs.readFileSync(".env", "utf8").includes("eu")) throw new RangeError("unknown region");\n`;
    const dev = await developer({ files: { ".gitignore": ignored, ".env": "REGION=\n", "main.mjs": main } });
    await dev.verify();
    dev.edit({ ".env": "REGION=eu\n", "main.mjs": `${main}console.log("ready");\n` });
    expect(await dev.verify()).toMatchObject(OUTSIDE);
  });

  test("a submodule", async () => {
    const root = repository({ files: { "main.mjs": SHOP["main.mjs"] } });
    git(root, "submodule", "add", repository({ files: { "cart.mjs": SHOP["src/cart.mjs"] } }), "src");
    commit(root);
    const dev = await developer({ root });
    await dev.verify();
    dev.edit({ ...FIXED, "main.mjs": `${SHOP["main.mjs"]}console.log("done");\n` });
    expect(await dev.verify()).toMatchObject(OUTSIDE);
  });

  test.each([
    ["without the change", "FPP"],
    ["with the change", "FPFF"],
  ])("chance, which shows in a run %s", async (_, outcomes) => {
    const main = flakyProgram(outcomes);
    const dev = await developer({ files: { "main.mjs": main } });
    await dev.verify();
    dev.edit({ "main.mjs": `${main}console.log("done");\n` });
    expect(await dev.verify()).toMatchObject({ verdict: "unproven", reason: expect.stringContaining("flaky") });
  });

  test("chance, which shows only in a slow command's third run without the change", async () => {
    const counter = JSON.stringify(join(write(scratch(), { runs: "" }), "runs"));
    // The real run and two in a copy fail without the edit, and the next passes.
    const main = `import fs from "node:fs";
if (!isEdited) fs.appendFileSync(${counter}, ".");
const fails = !isEdited && fs.readFileSync(${counter}).length <= 3;
await new Promise((go) => setTimeout(go, 800));
if (fails) throw new RangeError("the lock was not released");
`;
    const dev = await developer({ files: { "main.mjs": `const isEdited = false;\n${main}` } });
    await dev.verify();
    dev.edit({ "main.mjs": `const isEdited = true;\n${main}` });
    expect(await dev.verify()).toMatchObject({ verdict: "unproven", reason: expect.stringContaining("flaky") });
  });
});

describe("a slow command", () => {
  /** Each run holds a lock for 800 ms, and logs whether it got it. */
  async function proveSharing(whenTaken: string) {
    const folder = write(scratch(), { log: "" });
    const main = `import fs from "node:fs";
const isFree = fs.mkdirSync("${folder}/lock", { recursive: true }) !== undefined;
fs.appendFileSync("${folder}/log", isFree ? "." : "T");
if (!isFree) ${whenTaken};
await new Promise((go) => setTimeout(go, 800));
if (isFree) fs.rmdirSync("${folder}/lock");
${SHOP["main.mjs"]}`;
    const dev = await developer({ files: { ...SHOP, "main.mjs": main } });
    await dev.verify();
    dev.edit(FIXED);
    expect(await dev.verify()).toMatchObject({ verdict: "verified", fix: { controlled: true, diff: PATCH } });
    return readFileSync(join(folder, "log"), "utf8");
  }

  test("gets six runs before its verdict, several at once", async () => {
    const log = await proveSharing("");
    expect(log).toMatch(/^\.{4}.*T/);
    expect(log.length).toBeGreaterThanOrEqual(2 + 6);
  });

  test("whose runs clash gets them one at a time", async () => {
    expect(await proveSharing('throw new Error("listen EADDRINUSE: address already in use")')).toMatch(/T\.{5,}$/);
  });
});

describe("a new file that the fix loads is stored with it", () => {
  const usingDiscount = (path: string) => ({
    [path]: "export const discount = (order) => order.coupon?.amount ?? 0;\n",
    "src/cart.mjs": `import { discount } from "${posix.relative("src", path).replace(/^\w/, "./$&")}";
${SHOP["src/cart.mjs"].replace("order.coupon.amount", "discount(order)")}`,
    "src/notes.mjs": "export const salary = 1;\n",
  });
  const BUILDS = `import fs from "node:fs";
fs.cpSync("src", "dist", { recursive: true });
(await import("./dist/cart.mjs")).total({ sum: 1 });
`;

  test.each([
    ["though what was built from it would do", "src/discount.mjs", { ".gitignore": "dist\n", "main.mjs": BUILDS }],
    ["and output that git does not ignore is not", "src/discount.mjs", { "main.mjs": BUILDS }],
    ["from a folder named build", "scripts/build/discount.mjs", {}],
    ["from one at the top that has other source", "build/discount.mjs", { "build/release.mjs": "" }],
  ])("%s", async (_, path, files) => {
    const dev = await developer({ files: { ...SHOP, ...files } });
    const error = dev.error();
    await dev.verify();
    dev.edit(usingDiscount(path));
    await dev.verify();
    expect(listPatchedFiles((await storedFix(dev, error)).diff).sort()).toEqual([path, "src/cart.mjs"].sort());
  });

  test("or named, when it is binary", async () => {
    const dev = await developer();
    const error = dev.error();
    await dev.verify();
    const cart = SHOP["src/cart.mjs"].replace(
      "order.coupon.amount",
      'process.getBuiltinModule("fs").readFileSync("rates.bin")[0]',
    );
    dev.edit({ "rates.bin": "\0\0", "photo.bin": "\0", "src/cart.mjs": cart });
    await dev.verify();
    expect((await storedFix(dev, error)).text).toContain("It leaves out changes to rates.bin.");
  });
});

test("a forgotten error does not come back by being reproduced from the last commit", async () => {
  const dev = await developer();
  const error = dev.error();
  await dev.verify();
  dev.edit(FIXED);
  await dev.verify();
  await storedFix(dev, error);
  await dejabug(dev, dev.root, ["memory", "forget"], { stdin: error });
  dev.edit({ "NOTES.md": "Coupons are optional.\n" });
  await expect.poll(async () => JSON.stringify(await dev.verify())).toContain("forgotten");
  expect((await dev.lookup(error)).state).toBe("unseen");
});

describe("only the hunks that are needed are stored", () => {
  const CART = `import { rate } from "./pricing.mjs";
export const LIMIT = 10;

export function total(order) {
  const scale = rate();
  return scale * order.sum - order.coupon.amount;
}
`;
  const files = { ...SHOP, "src/cart.mjs": CART, "src/pricing.mjs": "export const rate = () => 1;\n" };
  const fix = (cart: string) => cart.replace("order.coupon.amount", "(order.coupon?.amount ?? 0)");
  const FIX_LINES = [
    "-  return scale * order.sum - order.coupon.amount;",
    "+  return scale * order.sum - (order.coupon?.amount ?? 0);",
  ];

  test("beside edits to the same file, a rename across files, a commit, a print and scratch files", async () => {
    const team = unique("team");
    const dev = await developer({ files, user: { team } });
    const teammate = await developer({ root: clone(dev.root), user: { team } });
    await dev.verify();
    commit(dev.edit({ "src/other.mjs": "export const secretPlan = 1;\n" }));
    dev.edit({
      "src/cart.mjs": fix(CART)
        .replace("10", "20")
        .replaceAll("rate", "taxRate")
        .replace("  return", "  console.log(order);\n  return"),
      "src/pricing.mjs": "export const taxRate = () => 1;\n",
      "scratch/salaries.json": '{"ann": 1}\n',
      "query.sql": "select 1;\n",
    });
    expect((await dev.verify()).verdict).toBe("verified");

    const stored = await storedFix(teammate, teammate.error());
    expect(stored).toMatchObject({ evidence: "observed", controlled: true, applies: true });
    expect(listDiffLines(stored.diff)).toEqual(FIX_LINES);
    expect(JSON.stringify(stored)).not.toMatch(/salaries|query|taxRate|secretPlan/);
    expect((await dev.verify()).notes.join()).toMatch(/src\/cart\.mjs.*dejabug memory retract \w+/);
  });

  test("a fix in two files keeps both", async () => {
    const dev = await developer({ files });
    const error = dev.error();
    await dev.verify();
    dev.edit({
      "src/cart.mjs": CART.replace("{ rate }", "{ rate, off }")
        .replace("order.coupon.amount", "off(order)")
        .replace("10", "20"),
      "src/pricing.mjs": `${files["src/pricing.mjs"]}export const off = (order) => order.coupon?.amount ?? 0;\n`,
    });
    await dev.verify();
    const { diff } = await storedFix(dev, error);
    const theirs = write(clone(dev.root), { "fix.patch": diff });
    git(theirs, "apply", "fix.patch");
    expect([outputOf(theirs, COMMAND), listDiffLines(diff).join().includes("LIMIT")]).toEqual(["5\n", false]);
  });

  test("each failure of a run gets its own", async () => {
    const half = "export function half(a) {\n  return a / 3;\n}\n";
    const halves = SUM_TEST.replaceAll("sum", "half").replace("adds two numbers", "halves").replace("2, 3", "10");
    const dev = await developer({
      files: { ...SUM, "src/half.mjs": half, "test/half.test.mjs": halves },
      command: "node --test",
    });
    const errors = ["sum", "half"].map((name) => outputOf(dev.root, `node --test test/${name}.test.mjs`));
    await dev.verify();
    dev.edit({ ...SUM_FIXED, "src/half.mjs": half.replace("3", "2") });
    await dev.verify();
    expect(listDiffLines((await storedFix(dev, errors[0])).diff)).toEqual(["-  return a - b;", "+  return a + b;"]);
    expect(listDiffLines((await storedFix(dev, errors[1])).diff)).toEqual(["-  return a / 3;", "+  return a / 2;"]);
  });

  test("when the relay is stopped while it cuts, by the next one", async () => {
    const gate = join(scratch(), "open");
    // Only a part of the change is slow, and so only the cutting.
    const slow = `import fs from "node:fs";
import { LIMIT } from "./src/cart.mjs";
import { NAME } from "./src/name.mjs";
while (LIMIT + NAME === 21 || LIMIT + NAME === 12) if (fs.existsSync(${JSON.stringify(gate)})) break; else await new Promise((go) => setTimeout(go, 50));
${SHOP["main.mjs"]}`;
    const dev = await developer({ files: { ...files, "main.mjs": slow, "src/name.mjs": "export const NAME = 1;\n" } });
    const error = dev.error();
    await dev.verify();
    dev.edit({ "src/cart.mjs": fix(CART).replace("10", "20"), "src/name.mjs": "export const NAME = 2;\n" });
    const answer = await dev.verify();
    expect([answer.verdict, answer.fix]).toEqual(["verified", undefined]);
    expect(answer.notes.join()).toContain("in the background");

    await dev.relay.stop();
    write(join(gate, ".."), { open: "" });
    await dev.startRelay();
    expect(listDiffLines((await storedFix(dev, error)).diff)).toEqual(FIX_LINES);
  });
});

describe("a change to what a test expects is unproven:", () => {
  const wrong = { "test/sum.test.mjs": SUM_TEST.replace(", 5)", ", -1)") };

  test("alone, or beside a harmless edit, until the code is fixed", async () => {
    const dev = await developer({ files: SUM, command: "node --test" });
    const error = outputOf(dev.root, "node --test");
    await dev.verify();
    dev.edit(wrong);
    expect(await dev.verify()).toMatchObject({ ...EXPECTATION, next: expect.stringContaining("report_outcome") });
    dev.edit({ "src/sum.mjs": `${SUM["src/sum.mjs"]}export const ZERO = 0;\n` });
    expect(await dev.verify()).toMatchObject(EXPECTATION);
    expect((await dev.lookup(error)).fix).toBeUndefined();

    dev.edit({ ...SUM, ...SUM_FIXED });
    expect(await dev.verify()).toMatchObject({ verdict: "verified", fix: { controlled: true } });
  });

  test("a snapshot that the runner updated", async (context) => {
    needs(context, "Vitest for projects", ["test", "-d", JOB_TOOLS]);
    const suite = `import { expect, test } from "vitest";\nimport { sum } from "./src/sum.mjs";\ntest("adds", () => expect(sum(2, 3)).toMatchSnapshot());\n`;
    const root = repository({ files: { ".gitignore": "node_modules\n", ...SUM_FIXED, "sum.test.mjs": suite } });
    mkdirSync(join(root, "node_modules"));
    symlinkSync(join(JOB_TOOLS, "vitest"), join(root, "node_modules/vitest"));
    const command = "node node_modules/vitest/vitest.mjs run";
    outputOf(root, `${command} -u`);
    commit(write(root, { "src/sum.mjs": SUM["src/sum.mjs"] }));
    const dev = await developer({ root, command });
    expect((await dev.verify()).verdict).toBe("still_failing");
    outputOf(root, `${command} -u`);
    expect(await dev.verify()).toMatchObject(EXPECTATION);
  });

  test("but a test's missing import is a fix", async () => {
    const broken = SUM_TEST.replace('import assert from "node:assert";\n', "");
    const dev = await developer({ files: { ...SUM_FIXED, "test/sum.test.mjs": broken }, command: "node --test" });
    await dev.verify();
    dev.edit({ "test/sum.test.mjs": SUM_TEST });
    expect(await dev.verify()).toMatchObject({ verdict: "verified", fix: { controlled: true } });
  });
});

test("a failure that debug_error watched is proved, though the text that it was given differs", async () => {
  const dev = await developer();
  const error = dev.error();
  const { debug_log_id: debugLogId } = await dev.debug("CheckoutError: could not total the cart for order", {
    reproCommand: COMMAND,
  });
  commit(dev.edit(FIXED));
  expect(await dev.verify({ debugLogId })).toMatchObject({ verdict: "verified", fix: { diff: PATCH } });
  expect((await dev.lookup(error)).fix.diff).toBe(PATCH);
});

test.each([
  ["node --test", "node --test test/sum.test.mjs"],
  ["node --test test/sum.test.mjs", "node --test 2>&1 | tail -3"],
])("a failure of `%s` is proved by `%s`", async (command, passing) => {
  const dev = await developer({ files: SUM, command, flags: ["--allow-run", "node --test *"] });
  await dev.verify();
  commit(dev.edit(SUM_FIXED));
  expect(await dev.verify({ command: passing })).toMatchObject({ verdict: "verified", fix: { controlled: true } });
});

test("a slow suite is narrowed to the test that failed", async () => {
  const log = join(write(scratch(), { runs: "" }), "runs");
  const slow = `import fs from "node:fs";\nfs.appendFileSync(${JSON.stringify(log)}, ".");\nawait new Promise((go) => setTimeout(go, 1500));\n`;
  const dev = await developer({ files: { ...SUM, "test/slow.test.mjs": slow }, command: "node --test" });
  await dev.verify();
  dev.edit(SUM_FIXED);
  expect(await dev.verify()).toMatchObject({ verdict: "verified", fix: { controlled: true } });
  expect(readFileSync(log, "utf8")).toBe("..");
});

test("a command that generates code into an installed package leaves the real one as its last real run did", async () => {
  const main = `import fs from "node:fs";
fs.cpSync("src/cart.mjs", "node_modules/client/cart.mjs");
fs.appendFileSync("node_modules/client/runs", ".");
(await import("./node_modules/client/cart.mjs")).total({ sum: 1 });
`;
  const dev = await developer({ files: { ...SHOP, ".gitignore": "node_modules\n", "main.mjs": main } });
  await dev.verify();
  dev.edit(FIXED);
  expect(await dev.verify()).toMatchObject({ verdict: "verified", fix: { controlled: true } });
  expect(readFileSync(join(dev.root, "node_modules/client/runs"), "utf8")).toBe("..");
});

test("a project that cannot be copied keeps only the connected files, with no control", async () => {
  const root = repository();
  commit(write(root, { "main.mjs": SHOP["main.mjs"].replace("./src", `${root}/src`) }));
  write(root, { "main.mjs": `if (process.cwd() !== "${root}") throw new SyntaxError("moved");\n${SHOP["main.mjs"]}` });
  const dev = await developer({ root });
  await dev.verify();
  dev.edit({ ...FIXED, "src/other.mjs": "export const one = 1;\n" });
  expect(await dev.verify()).toMatchObject({
    verdict: "verified",
    reason: expect.stringContaining("cannot be run from a copy"),
    fix: { diff: PATCH, controlled: false },
  });
});

test("with autocrlf, and a file that was already edited at the failure, the diff applies to LF and CRLF", async () => {
  const origin = repository();
  const checkOut = (autocrlf: boolean) => {
    const path = join(scratch(), "shop");
    git(origin, "clone", "-c", `core.autocrlf=${autocrlf}`, ".", path);
    return path;
  };
  const crlf = (text) => ({ "src/cart.mjs": `${text}\n\n\n// Mine.\n`.replaceAll("\n", "\r\n") });
  const dev = await developer({ root: write(checkOut(true), crlf(SHOP["src/cart.mjs"])) });
  await dev.verify();
  dev.edit(crlf(FIXED["src/cart.mjs"]));
  const { fix } = await dev.verify();
  for (const autocrlf of [true, false]) {
    const theirs = write(checkOut(autocrlf), { "fix.patch": fix.diff });
    git(theirs, "apply", "fix.patch");
    expect(outputOf(theirs, COMMAND)).toBe("5\n");
  }
});

test("a trial keeps UTF-8 that holds a replacement character", async () => {
  const cart = `${SHOP["src/cart.mjs"]}console.log("\ufffd é 日本");\n`;
  const dev = await developer({ files: { ...SHOP, "src/cart.mjs": cart }, flags: ["--allow-all"] });
  const edits = [{ file: "src/cart.mjs", old_string: "order.coupon.amount", new_string: "0" }];
  expect(await dev.verify({ edits })).toMatchObject({ verdict: "verified", output: "\ufffd é 日本\n5" });
});

test.each([
  [
    "adds a generator to the command",
    "check.sh",
    "node main.mjs",
    "node node_modules/client/generate.js; node main.mjs",
  ],
  ["writes to a package itself", "main.mjs", "// Start.", 'fs.writeFileSync("node_modules/client/ready.txt", "yes");'],
])("a trial that %s leaves the real packages as they were", async (_, file, old_string, new_string) => {
  const main = `import fs from "node:fs";
// Start.
const ready = fs.readFileSync("node_modules/client/ready.txt", "utf8");
if (ready !== "yes") throw new RangeError("the client has not been generated");
`;
  const files = { ".gitignore": "node_modules\n", "main.mjs": main, "check.sh": "node main.mjs\n" };
  const dev = await developer({ files, flags: ["--allow-all"] });
  const generate = 'require("fs").writeFileSync(__dirname + "/ready.txt", "yes");';
  dev.edit({ "node_modules/client/generate.js": generate, "node_modules/client/ready.txt": "no" });
  dev.edit({ "node_modules/.package-lock.json": "{}" });
  const answer = await dev.verify({ command: "sh check.sh", edits: [{ file, old_string, new_string }] });
  expect(answer).toMatchObject({ verdict: "verified" });
  expect(readFileSync(join(dev.root, "node_modules/client/ready.txt"), "utf8")).toBe("no");
});
