import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { openRoot } from "../../src/relay/root.ts";
import { CLEAN_ENV } from "../support/cli.ts";
import { fakeRelay } from "../support/fake-relay.ts";
import { clone, commit, git, repository, SHOP, scratch, trace, write } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";
import { COMMAND, dejabug, developer, FIXED, fingerprint, PATCH, storedFix } from "./support.ts";

const ALL = ["--allow-all"];
const PASSWORD = "correct-horse-battery";

async function proved(user = {}) {
  const dev = await developer({ user });
  const error = dev.error();
  await dev.verify();
  dev.edit(FIXED);
  await dev.verify();
  return { dev, error };
}

test("fail, patch, verify stores exactly that patch, and nothing in the repository is touched", async () => {
  const dev = await developer();
  dev.edit({ "staged.txt": "staged", "notes.txt": "mine" });
  git(dev.root, "add", "staged.txt");
  const error = dev.error();
  let before = fingerprint(dev.root);
  const { debug_log_id: debugLogId } = await dev.debug(error, { reproCommand: COMMAND });
  expect(fingerprint(dev.root)).toBe(before);

  dev.edit(FIXED);
  before = fingerprint(dev.root);
  expect(await dev.verify({ debugLogId })).toMatchObject({
    verdict: "verified",
    passed: true,
    state: "confirmed",
    output: "5",
  });
  expect(fingerprint(dev.root)).toBe(before);
  expect(await dev.lookup(error)).toMatchObject({
    seen_count: 1,
    fix: {
      evidence: "observed",
      diff: PATCH,
      author: dev.email,
      command: COMMAND,
      commit: git(dev.root, "rev-parse", "HEAD").trim(),
      presence: "present",
    },
  });
  expect((await dev.verify({ debugLogId })).verdict).toBe("verified");
  expect((await dev.call("report_outcome", { debugLogId, result: "worked" })).recorded).toBe(false);
});

test("a failing run says whether it is the same error, with what memory knows of it", async () => {
  const dev = await developer();
  const { sessionId } = await dev.call("debug_investigate", { error: dev.error() });
  expect(await dev.verify({ sessionId })).toMatchObject({
    verdict: "still_failing",
    exit_code: 1,
    memory: { state: "unseen" },
  });
  dev.edit({ "src/cart.mjs": "export function total(order) {\n  return order.items.length;\n}\n" });
  await dev.teach(dev.error(), "Give it items.");
  expect(await dev.verify()).toMatchObject({ verdict: "different_error", memory: { fix: { text: "Give it items." } } });
});

test("a fix made in several tries, and committed, is the whole way from the first failure", async () => {
  const dev = await developer();
  const error = dev.error();
  await dev.verify();
  dev.edit({ "src/cart.mjs": SHOP["src/cart.mjs"].replace("order.sum", "order?.sum") });
  await dev.verify();
  dev.edit({ ...FIXED, "NOTES.md": "Coupons are optional." });
  commit(dev.root);
  await dev.verify();
  expect((await storedFix(dev, error)).diff).toBe(PATCH);
});

test("a failure that was never watched is reproduced from the last commit", async () => {
  const dev = await developer();
  const error = dev.error();
  dev.edit(FIXED);
  const before = fingerprint(dev.root);
  expect(await dev.verify()).toMatchObject({
    verdict: "verified",
    fix: { diff: PATCH },
    notes: [expect.stringContaining("scratch copy"), expect.stringContaining("memory retract")],
  });
  expect([fingerprint(dev.root), (await dev.lookup(error)).state]).toEqual([before, "confirmed"]);
});

test("a new script shows the failure at the last commit, and is no part of the fix", async () => {
  const dev = await developer({ command: "node check.mjs" });
  dev.edit({ ...FIXED, "check.mjs": SHOP["main.mjs"] });
  expect(await dev.verify()).toMatchObject({ verdict: "verified", fix: { diff: PATCH } });
});

test("verifying again does not bring back a fix that was retracted", async () => {
  const { dev, error } = await proved();
  await dejabug(dev, dev.root, ["memory", "retract"], { stdin: error });
  expect((await dev.verify()).verdict).toBe("verified");
  expect((await dev.lookup(error)).state).toBe("seen");
});

test("a failure while stepping is watched too", async () => {
  const dev = await developer();
  await dev.call("reset", { target: { command: COMMAND } });
  await dev.call("set_pause_on_exceptions", { state: "none" });
  await expect.poll(async () => (await dev.call("resume", {})).state).toBe("exited");
  const { id } = await openRoot(dev.root);
  const notes = join(dirname(CLEAN_ENV.DEJABUG_CONFIG_PATH), "watched");
  await expect.poll(() => readdirSync(notes).some((name) => name.startsWith(id) && name.endsWith(".json"))).toBe(true);
  dev.edit(FIXED);
  commit(dev.root);
  expect((await dev.verify()).verdict).toBe("verified");
});

describe("never verified:", () => {
  test("true", async () => {
    const dev = await developer({ flags: ALL });
    const { debug_log_id: debugLogId } = await dev.debug(dev.error(), { reproCommand: COMMAND });
    const error = dev.error();
    dev.edit(FIXED);
    expect(await dev.verify({ command: "true", debugLogId })).toMatchObject({
      verdict: "unproven",
      reason: expect.stringContaining("never seen failing"),
    });
    expect((await dev.lookup(error)).state).toBe("seen");
  });

  test.each([
    ["outside the tree", () => join(scratch(), "ran"), {}, "No file has changed"],
    ["beside a stray file", () => join(scratch(), "ran"), { "customers.csv": "a,b\n" }, "passes without the change"],
    ["in the tree", () => "ran.txt", {}, "No file has changed"],
    [
      "beside an edit to a comment",
      () => join(scratch(), "ran"),
      { "lib.mjs": "// Unused.\n" },
      "Only documents or comments",
    ],
  ])("a flaky pass, whose state is %s", async (_, marker, edits, reason) => {
    const path = JSON.stringify(marker());
    const main = `import fs from "node:fs";\nif (!fs.existsSync(${path})) {\n  fs.writeFileSync(${path}, "1");\n  throw new Error("cold");\n}\n`;
    const dev = await developer({ files: { "main.mjs": main, "lib.mjs": "" } });
    expect((await dev.verify()).verdict).toBe("still_failing");
    dev.edit(edits);
    expect(await dev.verify()).toMatchObject({ verdict: "unproven", reason: expect.stringContaining(reason) });
    expect((await dev.verify()).verdict).toBe("unproven");
  });

  test("a deleted or skipped test, even beside a real edit, until it is restored and fixed", async () => {
    const suite = (mark = "") =>
      `import test from "node:test";\nimport { total } from "../src/cart.mjs";\ntest${mark}("no coupon", () => total({ sum: 5 }));\n`;
    const dev = await developer({
      files: { ...SHOP, "test/cart.test.mjs": suite(), "test/other.test.mjs": "" },
      command: "node --test test/",
    });
    await dev.verify();
    const silenced = { verdict: "unproven", reason: expect.stringContaining("skips or silences a test") };
    rmSync(join(dev.root, "test/cart.test.mjs"));
    expect(await dev.verify()).toMatchObject(silenced);
    dev.edit({ "test/cart.test.mjs": suite(".skip"), "main.mjs": "console.log(1);\n" });
    expect(await dev.verify()).toMatchObject(silenced);
    dev.edit({ ...SHOP, ...FIXED, "test/cart.test.mjs": suite() });
    expect(await dev.verify()).toMatchObject({ verdict: "verified", fix: { diff: PATCH } });
  });

  test("a new script that never failed", async () => {
    const dev = await developer({ command: "node check.mjs" });
    dev.edit({ ...FIXED, "check.mjs": 'console.log("ok");\n' });
    expect(await dev.verify()).toMatchObject({
      verdict: "unproven",
      reason: expect.stringContaining("passes at the last commit"),
    });
  });

  test("a failure that only a copy has", async () => {
    const parent = write(scratch(), { "beside.mjs": "" });
    const dev = await developer({ root: repository({ parent, files: { "main.mjs": 'import "../beside.mjs";\n' } }) });
    dev.edit({ "other.mjs": "export const one = 1;\n" });
    expect(await dev.verify()).toMatchObject({
      verdict: "unproven",
      reason: expect.stringContaining("cannot be run from a copy"),
    });
  });

  test("a command that the relay may not run, or that never ends", async () => {
    const dev = await developer({ files: { "main.mjs": "setInterval(() => {}, 1000);\n" } });
    expect(await dev.fail("debug_verify", { command: "true" })).toMatchObject({
      code: "refused",
      message: expect.stringContaining("--allow-run true"),
    });
    expect(await dev.verify({ timeoutMs: 300 })).toMatchObject({
      verdict: "still_failing",
      reason: expect.stringContaining("in time"),
    });
  });
});

test("the diff has no secret file and no credential, and applies with new files, modes and CRLF", async () => {
  const crlf = (text: string) => text.replaceAll("\n", "\r\n");
  const dev = await developer({
    files: {
      ...SHOP,
      "src/cart.mjs": `\ufeff${crlf(SHOP["src/cart.mjs"])}`,
      "main.mjs": `${SHOP["main.mjs"]}import fs from "node:fs";
fs.accessSync("run.sh", fs.constants.X_OK);
for (const path of ["src/build/new.mjs", "src/__init__.py", "db.mjs"]) fs.accessSync(path);
if (fs.existsSync("old.mjs")) throw new Error("old.mjs is in the way");
`,
      ".env": "A=1\n",
      "run.sh": "echo\n",
      "old.mjs": "old();\n",
    },
  });
  const error = dev.error();
  await dev.verify();
  const changed = {
    "src/cart.mjs": `\ufeff${crlf(FIXED["src/cart.mjs"])}`,
    "src/build/new.mjs": "export const one = 1;\n",
    "src/__init__.py": "",
  };
  dev.edit({ ...changed, ".env": "A=hidden\n", "db.mjs": `const password = "${PASSWORD}";\n` });
  chmodSync(join(dev.root, "run.sh"), 0o755);
  rmSync(join(dev.root, "old.mjs"));
  await dev.verify();
  const fix = await storedFix(dev, error);
  expect(JSON.stringify(fix)).not.toMatch(new RegExp(`${PASSWORD}|hidden|\\.env`));

  const theirs = write(clone(dev.root), { "fix.patch": fix.diff });
  git(theirs, "apply", "fix.patch");
  for (const [path, text] of Object.entries(changed)) expect(readFileSync(join(theirs, path), "utf8")).toBe(text);
  expect(git(theirs, "diff", "--summary")).toMatch(/delete mode 100644 old.mjs\n mode change 100644 => 100755 run.sh/);
});

test("a folder with no git is proved the same way", async () => {
  const dev = await developer({ root: write(scratch(), SHOP) });
  await dev.verify();
  dev.edit(FIXED);
  expect(await dev.verify()).toMatchObject({ verdict: "verified", fix: { diff: PATCH } });
});

describe("branches", () => {
  test("a clone without the fix gets the diff from one lookup, and debugging there never demotes it", async () => {
    const team = unique("team");
    const { dev, error } = await proved({ team });
    const teammate = await developer({ user: { team }, root: clone(dev.root) });
    expect(await teammate.lookup(teammate.error())).toMatchObject({
      fix: { diff: PATCH, presence: "absent", applies: true },
      next: expect.stringContaining("Pick it up"),
    });
    for (const attempt of ["1", "2", "3"]) {
      teammate.edit({ "notes.txt": attempt });
      expect(await teammate.debug(error, { expected: attempt })).toMatchObject({
        state_now: "confirmed",
        engine: "memory",
        fixes: [{ verification: "checked", edits: [{ file: "src/cart.mjs" }] }],
      });
    }
    teammate.edit({ "src/cart.mjs": "export const total = (order) => order.coupon.amount;\n" });
    expect(await teammate.debug(error)).toMatchObject({
      state_now: "confirmed",
      memory: { fix: { presence: "drifted" } },
    });
  });

  test("the error returning with the fix present puts it in doubt, and never condemns it", async () => {
    const { dev, error } = await proved();
    expect(await dev.debug(error)).toMatchObject({
      state_now: "unproven",
      fixes: [],
      next: expect.stringContaining("has the stored fix"),
    });
    expect((await dev.debug(error, { expected: "again" })).state_now).toBe("unproven");
    dev.edit({ "notes.txt": "a change" });
    expect((await dev.debug(error, { expected: "once more" })).state_now).toBe("unproven");
  });

  test("where nobody can tell, an observed fix stands, and a sleeping laptop holds no lookup up", async () => {
    const team = unique("team");
    const { error } = await proved({ team });
    const away = await newUser({ team });
    for (const expected of ["1", "2", "3"])
      expect((await away.debug(error, { project: "shop", expected })).state_now).toBe("confirmed");

    await away.teach(trace(), PATCH, { project: "fake" });
    const asleep = await fakeRelay(away);
    const [lookup, ask] = await Promise.all([away.lookup(trace()), asleep.nextAsk()]);
    expect([ask.operation, lookup.state, lookup.fix.presence]).toEqual(["find_fix", "confirmed", undefined]);
  });

  test("a pass after a switch of branch is verified, and is not stored as a fix", async () => {
    const dev = await developer();
    const error = dev.error();
    git(dev.root, "switch", "-c", "other");
    commit(write(dev.root, FIXED));
    git(dev.root, "switch", "-");
    await dev.verify();
    git(dev.root, "switch", "other");
    expect(await dev.verify()).toMatchObject({
      verdict: "verified",
      notes: [expect.stringContaining("Nothing was stored")],
    });
    expect((await dev.lookup(error)).fix).toBeUndefined();
  });
});

test("a report stands beside an observed fix, and leads only once that is in doubt", async () => {
  const team = unique("team");
  const away = await newUser({ team });
  const { dev, error } = await proved({ team });
  const answer = await away.debug(error, { project: "shop" });
  expect((await away.report(answer, "worked_modified", { finalFix: "Wrap it in try." })).effect).toContain(
    "stored under other_fixes",
  );
  expect(await dev.lookup(error)).toMatchObject({
    fix: { diff: PATCH },
    other_fixes: [{ text: "Wrap it in try.", evidence: "reported" }],
  });

  await dev.teach(error, "Validate orders.");
  expect(await dev.lookup(error)).toMatchObject({
    state: "confirmed",
    fix: { text: "Validate orders.", evidence: "reported" },
    other_fixes: [{ text: "Wrap it in try." }, { evidence: "observed", state: "unproven" }],
  });
});

describe("in a scratch copy", () => {
  const edit = (new_string: string) => [{ file: "src/cart.mjs", old_string: "order.coupon.amount", new_string }];

  test("edits are tried with the all grant alone, and neither the tree nor memory changes", async () => {
    const limited = await developer();
    expect(await limited.fail("debug_verify", { command: COMMAND, edits: edit("0") })).toMatchObject({
      code: "refused",
      message: expect.stringContaining("--allow-all"),
    });

    const dev = await developer({
      flags: ALL,
      files: {
        ...SHOP,
        ".gitignore": "out\n",
        "main.mjs": `import fs from "node:fs";\nfs.mkdirSync("out", { recursive: true });\nfs.writeFileSync("out/log", "x");\n${SHOP["main.mjs"]}`,
      },
    });
    const error = dev.error();
    const before = fingerprint(dev.root);
    expect(await dev.verify({ edits: edit("0") })).toMatchObject({
      verdict: "verified",
      next: expect.stringContaining("Apply the edits"),
    });
    expect((await dev.verify({ edits: edit("order.coupon.amount + 0") })).verdict).toBe("still_failing");
    expect((await dev.verify({ edits: edit("missing") })).verdict).toBe("different_error");
    expect(
      (await dev.fail("debug_verify", { command: COMMAND, edits: [{ ...edit("0")[0], old_string: "absent" }] }))
        .message,
    ).toContain("not in src/cart.mjs");
    expect([fingerprint(dev.root), (await dev.lookup(error)).state]).toEqual([before, "unseen"]);
  });

  test("a command that names the root, or generates into node_modules, still writes only to the copy", async () => {
    const main = `import fs from "node:fs";\nfs.writeFileSync(process.argv[2] + "/node_modules/.gen/a.js", "new");\n${SHOP["main.mjs"]}`;
    const root = repository({
      files: { ...SHOP, ".gitignore": "node_modules", "main.mjs": main, "node_modules/.gen/a.js": "old" },
    });
    const dev = await developer({ root, flags: ALL, command: `node main.mjs ${root}` });
    const before = fingerprint(root);
    expect([(await dev.verify({ edits: edit("0") })).verdict, fingerprint(root)]).toEqual(["verified", before]);
  });

  test("a workspace package is the copy's own", async () => {
    const root = repository({
      files: {
        ".gitignore": "node_modules",
        "main.mjs": 'import { total } from "cart/cart.mjs";\ntotal({ sum: 5 });\n',
        "src/cart.mjs": SHOP["src/cart.mjs"],
      },
    });
    mkdirSync(join(root, "node_modules"));
    symlinkSync("../src", join(root, "node_modules/cart"));
    expect((await (await developer({ root, flags: ALL })).verify({ edits: edit("0") })).verdict).toBe("verified");
  });

  test("a project that runs its real tree by an absolute path is said not to run from a copy", async () => {
    const root = repository();
    write(root, { "main.mjs": SHOP["main.mjs"].replace("./src", `${root}/src`) });
    expect(await (await developer({ root, flags: ALL })).verify({ edits: edit("0") })).toMatchObject({
      verdict: "unproven",
      reason: expect.stringContaining("cannot be run from a copy"),
    });
  });

  test("debug_error runs its own fixes, and ranks the one that passes first", async () => {
    const files = {
      "package.json": '{\n  "type": "commonjs"\n}\n',
      "main.js": 'import name from "./name.mjs";\nconsole.log(name.toUpperCase()); // Not module.exports.\n',
      "name.mjs": 'export default "shop";\n',
    };
    const dev = await developer({ files, flags: ALL, command: "node main.js" });
    const { output } = await dev.verify();
    const { fixes } = await dev.debug(output, { reproCommand: "node main.js" });
    expect(fixes).toMatchObject([
      { verification: "verified", confidence: 0.99, edits: [{ file: "package.json" }] },
      {},
      {},
    ]);
    expect(fixes.find(({ edits }) => edits[0]?.file === "main.js").trial).toBe("different_error");
  });
});
