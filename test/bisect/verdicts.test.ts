import { createHash } from "node:crypto";
import { chmodSync, existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli, startCli } from "../support/cli.ts";
import { scratch, write } from "../support/projects.ts";
import { ADDS, BROKEN, CHECK, changedLines, check, countRuns, project, sum, testFile, WORKING } from "./support.ts";

const has = (part: string) => expect.stringContaining(part);
const NODE_TEST = ["node", "--test"];

test("a command that passes is run again and again, and a later failure of the same files is the environment's", async () => {
  const flag = join(scratch(), "down");
  const shop = project({
    ...WORKING,
    "check.mjs": check(`assert.ok(!fs.existsSync("${flag}"), "the service is down");`),
  });
  expect(await shop.bisect()).toMatchObject({ verdict: "passes", runs: 10 });
  write("/", { [flag]: "" });
  shop.fill(2);
  expect(await shop.bisect()).toMatchObject({ verdict: "environment", reason: has("passed for this checkout") });
});

test("the files that passed under dejabug run are the start when HEAD cannot be compared", async () => {
  const shop = project({ ...WORKING, "src/sum.mjs": "export const other = 1;\n" });
  shop.edit(WORKING);
  expect(await runCli(["run", "--", ...CHECK], { cwd: shop.root, env: shop.env })).toMatchObject({ code: 0 });
  shop.edit(BROKEN);
  const { verdict, diff } = await shop.bisect();
  expect(verdict).toBe("uncommitted");
  expect(changedLines(diff)).toEqual([`-${sum().trim()}`, `+${sum("a - b").trim()}`]);
});

test("two uncommitted hunks that break only together are both named, and nothing else is", async () => {
  const source = (a: number, note: string, b: number) =>
    `const low = ${a};\n\nexport const note = "${note}";\n\nconst high = ${b};\n\nexport const sum = (a, b) => (low && high ? 0 : a + b);\n`;
  const shop = project({ ...WORKING, "src/sum.mjs": source(0, "old", 0) });
  shop.edit({ "other.txt": "stashed\n" });
  shop.git("stash", "-u");
  shop.edit({ "src/sum.mjs": source(1, "new", 1), "src/new.mjs": "export const unused = 1;\n" });
  shop.git("add", "src/sum.mjs");
  const { verdict, diff } = await shop.bisect();
  expect(verdict).toBe("uncommitted");
  expect(changedLines(diff)).toEqual(["-const low = 0;", "+const low = 1;", "-const high = 0;", "+const high = 1;"]);
});

test("two hunks that each break it are both named", async () => {
  const source = (a: number, b: number) =>
    `const low = ${a};\n\nconst high = ${b};\n\n${sum("(low || high ? 0 : a + b)")}`;
  const shop = project({ ...WORKING, "src/sum.mjs": source(0, 0) });
  shop.edit({ "src/sum.mjs": source(1, 1) });
  expect(changedLines((await shop.bisect()).diff)).toHaveLength(4);
});

test("a commit is found by searching backwards from a subfolder, past one that fails otherwise", async () => {
  const shop = project({ "api/src/sum.mjs": sum(), "api/check.mjs": check() });
  shop.fill(3);
  const sha = shop.commit({ "api/src/sum.mjs": sum("a - b"), "api/README.md": "Sums.\n" }, "Speed up sum");
  shop.commit({ "api/src/sum.mjs": "export const sum = (;\n" });
  shop.commit({ "api/src/sum.mjs": sum("a - b") });
  shop.edit({ "api/draft.mjs": "// mine\n" });
  const report = await shop.bisect(CHECK, { cwd: "api" });
  expect(report).toMatchObject({ verdict: "commit", commit: { sha, author: "Test", subject: "Speed up sum" } });
  expect(changedLines(report.diff)).toEqual([`-${sum().trim()}`, `+${sum("a - b").trim()}`]);
});

test("commits from before the command's program existed are skipped", async () => {
  const shop = project();
  shop.fill(1);
  chmodSync(join(shop.edit({ "run.sh": "#!/bin/sh\nexec node check.mjs\n" }), "run.sh"), 0o755);
  shop.commit({});
  const sha = shop.commit(BROKEN);
  shop.fill(1);
  expect(await shop.bisect(["./run.sh"])).toMatchObject({ verdict: "commit", commit: { sha } });
});

test("commits that cannot be told apart, because one hangs, are listed and none is blamed", async () => {
  const shop = project();
  const hangs = shop.commit({ "src/sum.mjs": `setInterval(() => {}, 1000);\n${sum()}` });
  const fails = shop.commit(BROKEN);
  const report = await shop.bisect(CHECK, { flags: ["--timeout", "3"] });
  expect(report).toMatchObject({ verdict: "unknown", candidates: [{ sha: fails }, { sha: hangs }] });
  expect(report.reason).toContain("does not end");
});

test("the commit inside a merged branch is found, and a merge is blamed only when both its parents pass", async () => {
  const files = { ...WORKING, "src/a.mjs": "export default 0;\n", "src/b.mjs": "export default 0;\n" };
  const imports = 'import x from "./a.mjs";\nimport y from "./b.mjs";\n';
  const shop = project({ ...files, "src/sum.mjs": imports + sum("(x + y > 1 ? 0 : a + b)") });
  const merge = (value: number, onMain: object) => {
    shop.git("checkout", "-B", "topic");
    const sha = shop.commit({ "src/a.mjs": `export default ${value};\n` });
    shop.fill(1);
    shop.git("checkout", "-");
    shop.commit(onMain);
    shop.git("merge", "topic", "-m", "Merge topic");
    return sha;
  };
  const sha = merge(2, { "main.txt": "1\n" });
  expect(await shop.bisect()).toMatchObject({ verdict: "commit", commit: { sha } });
  shop.git("reset", "--hard", shop.first);
  merge(1, { "src/b.mjs": "export default 1;\n" });
  expect(await shop.bisect()).toMatchObject({ verdict: "commit", commit: { subject: "Merge topic" } });
});

test("a failure as old as the clone, or as good, was there already", async () => {
  const shop = project();
  const good = shop.commit(BROKEN);
  shop.fill(2);
  expect(await shop.bisect(CHECK, { flags: ["--good", good] })).toMatchObject({ verdict: "preexisting" });
  const shallow = join(scratch(), "shallow");
  shop.git("clone", "--depth=2", `file://${shop.root}`, shallow);
  const report = await project({}, shallow).bisect();
  expect(report).toMatchObject({ verdict: "preexisting", notes: expect.arrayContaining([has("--unshallow")]) });
});

test.each([
  ["passes first", "run % 3 === 2"],
  ["fails by turns", "run % 2 === 0"],
  ["misleads the search", "run !== 2 && run % 4 !== 3"],
])("a flaky test that %s is called flaky, with its counts", async (_, fails) => {
  const shop = project({ ...WORKING, "check.mjs": check(`${countRuns()} assert.ok(!(${fails}), "lost the race");`) });
  shop.fill(2);
  const { verdict, flaky } = await shop.bisect();
  expect(verdict).toBe("flaky");
  expect(flaky.runs).toBe(10);
  expect(flaky.failed).toBeGreaterThan(1);
  expect(flaky.failed).toBeLessThan(10);
});

test("a new test is run on older code: it shows a regression, an old bug, or my change", async () => {
  const negative = 'test("adds negative numbers", () => assert.equal(sum(-2, 3), 1));';
  const shop = project({ "src/sum.mjs": sum(), "test/sum.test.mjs": testFile(ADDS) });
  const mine = { "test/sum.test.mjs": testFile(ADDS, negative) };
  const absolute = { "src/sum.mjs": sum("Math.abs(a) + b") };
  shop.edit({ ...mine, ...absolute });
  const report = await shop.bisect(NODE_TEST);
  expect(report).toMatchObject({ verdict: "uncommitted", diff: has("Math.abs") });
  expect(report.diff).not.toContain("negative");

  shop.git("checkout", ".");
  const sha = shop.commit(absolute);
  shop.edit(mine);
  expect(await shop.bisect(NODE_TEST)).toMatchObject({ verdict: "commit", commit: { sha } });
  const since = await shop.bisect(NODE_TEST, { flags: ["--good", "HEAD"] });
  expect(since).toMatchObject({ verdict: "preexisting", reason: has("The test is new") });
});

test("a new script that crashes by itself is the uncommitted change", async () => {
  const shop = project();
  shop.edit({ "report.mjs": "const order = {};\nconsole.log(order.coupon.amount);\n" });
  expect(await shop.bisect(["node", "report.mjs"])).toMatchObject({ verdict: "uncommitted", diff: has("coupon") });
});

test("changed dependencies are named, and the failure is not called old", async () => {
  const manifest = (version: string) => ({ "package.json": JSON.stringify({ dependencies: { adder: version } }) });
  const shop = project({
    ...WORKING,
    ...manifest("1.0.0"),
    ".gitignore": "node_modules\n",
    "src/sum.mjs": 'export { sum } from "adder";\n',
    "node_modules/adder/package.json": '{"type":"module","main":"index.js"}',
    "node_modules/adder/index.js": sum("a - b"),
  });
  shop.commit(manifest("2.0.0"));
  const reason = has("Dependencies changed on the way (package.json)");
  expect(await shop.bisect()).toMatchObject({ verdict: "unknown", reason });
});

test("a changed Git LFS file is named, and the failure is neither called old nor blamed on its test", async () => {
  const reads = { "check.mjs": check('assert.equal(fs.readFileSync("rate.dat", "utf8"), "1");') };
  const pointer = (text: string) => ({
    "rate.dat": `version https://git-lfs.github.com/spec/v1\noid sha256:${createHash("sha256").update(text).digest("hex")}\nsize 1\n`,
  });
  const shop = project({ "src/sum.mjs": sum(), ".gitattributes": "*.dat filter=lfs\n" });
  const good = shop.commit({ ...reads, ...pointer("1") });
  const unknown = { verdict: "unknown", reason: has("Git LFS files changed on the way (rate.dat)") };
  shop.edit({ "rate.dat": "2" });
  expect(await shop.bisect(CHECK, { flags: ["--good", good] })).toMatchObject(unknown);
  shop.commit(pointer("2"));
  shop.edit({ "rate.dat": "2" });
  expect(await shop.bisect()).toMatchObject(unknown);
  expect(await shop.bisect(CHECK, { flags: ["--good", "HEAD"] })).toMatchObject({ verdict: "preexisting" });
});

test("an edit in a submodule is named, and the failure is not called old", async () => {
  const shop = project({ "check.mjs": check() });
  shop.git("-c", "protocol.file.allow=always", "submodule", "add", project({ "sum.mjs": sum() }).root, "src");
  const good = shop.commit({});
  shop.edit(BROKEN);
  const reason = has("Submodules changed on the way (src)");
  expect(await shop.bisect(CHECK, { flags: ["--good", good] })).toMatchObject({ verdict: "unknown", reason });
});

test("an ignored file that breaks it is outside the tree", async () => {
  const reads = 'assert.ok(!fs.existsSync("local.json"), "the settings are wrong");';
  const shop = project({ ...WORKING, ".gitignore": "local.json\n", "local.json": "{}", "check.mjs": check(reads) });
  expect(await shop.bisect()).toMatchObject({ verdict: "environment", reason: has("local.json") });
});

test("build output from today does not make an old commit look broken", async () => {
  const shop = project({ ...WORKING, ".gitignore": "dist\n", "check.mjs": check().replace("./src", "./dist") });
  const sha = shop.commit(BROKEN);
  shop.edit({ "dist/sum.mjs": BROKEN["src/sum.mjs"] });
  expect(await shop.bisect()).toMatchObject({ verdict: "unknown", reason: has("does not build (dist)") });
  const buildsOnce = ["sh", "-c", "test -d dist || cp -r src dist; node check.mjs"];
  expect(await shop.bisect(buildsOnce)).toMatchObject({ verdict: "commit", commit: { sha } });
});

test("binary files and links follow the commit, and secrets stay out of the answer", async () => {
  const reads = 'assert.equal(fs.readFileSync("current")[1] + fs.readFileSync(".env.test", "utf8").length, 4);';
  const shop = project({ ...WORKING, "a.bin": Buffer.from([0, 1]), "b.bin": Buffer.from([0, 9]), ".env.test": "A=1" });
  const point = (target: string) => {
    rmSync(join(shop.root, "current"), { force: true });
    symlinkSync(target, join(shop.root, "current"));
  };
  point("a.bin");
  const good = shop.commit({ "check.mjs": check(reads) });
  const token = "ghp_aB3dE5fG7hJ9kL1mN3pQ5rS7tU9vW1xY3zA5";
  for (const change of [() => shop.edit({ "a.bin": Buffer.from([0, 2]) }), () => point("b.bin")]) {
    change();
    const sha = shop.commit({});
    expect(await shop.bisect()).toMatchObject({ verdict: "commit", commit: { sha }, notes: [has("binary")] });
    shop.git("reset", "--hard", good);
  }
  shop.commit({ ".env.test": "A=hunter2" });
  expect(JSON.stringify(await shop.bisect())).not.toMatch(/hunter2|\.env\.test/);
  shop.git("reset", "--hard", good);
  shop.commit({ "src/sum.mjs": sum(`a - b /* ${token} */`) }, `Use ${token}`);
  const report = await shop.bisect();
  expect(report.diff).toContain("[REDACTED]");
  expect(JSON.stringify(report)).not.toContain(token);
});

test("a good that is no commit is refused before anything runs", async () => {
  const shop = project();
  for (const good of ["--output=x", "no-such-branch"]) {
    const ran = await runCli(["bisect", `--good=${good}`, "--", ...CHECK], { cwd: shop.root, env: shop.env });
    expect(ran).toMatchObject({ code: 1, stderr: has("is not a commit, branch or tag") });
  }
});

test("Ctrl-C stops the command and removes the copy", async () => {
  const said = join(scratch(), "said");
  const waits = `fs.writeFileSync("${said}", process.pid + " " + process.cwd()); setInterval(() => {}, 1000);`;
  const shop = project({ ...WORKING, "check.mjs": check(waits) });
  const cli = startCli(["bisect", "--", ...CHECK], { cwd: shop.root, env: shop.env });
  await expect.poll(() => existsSync(said) && readFileSync(said, "utf8")).toBeTruthy();
  cli.child.kill("SIGINT");
  expect(await cli.ended).toMatchObject({ code: 130, stdout: "" });
  const [pid, copy] = readFileSync(said, "utf8").split(" ");
  expect(existsSync(copy)).toBe(false);
  expect(() => process.kill(Number(pid), 0)).toThrow();
});
