import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { listDiffLines } from "../../src/core/fixes/diff.ts";
import { failure, success } from "../hook/events.ts";
import { machine } from "../hook/support.ts";
import { runCli } from "../support/cli.ts";
import { listen } from "../support/listen.ts";
import { failureOf, git, repository, SHOP, scratch, write } from "../support/projects.ts";
import { newUser } from "../support/users.ts";
import { COMMAND, FIXED, outputOf, PATCH, SUM, SUM_FIXED, SUM_TEST, storedFix } from "./support.ts";

// What `dejabug run` and the hook learn, where nobody has said that the change is a fix.

const RUN = ["run", "--", ...COMMAND.split(" ")];
const SHOP_PROJECT = { project: "shop" };
const UNRELATED = {
  "src/pricing.mjs": "export const rate = 2;\n",
  "scratch/salaries.json": "{}\n",
  "query.sql": "select 1;\n",
};

/** The settings for a gateway that drops every connection. */
async function away() {
  return { DEJABUG_API_BASE: `http://127.0.0.1:${await listen(createServer((socket) => socket.destroy()))}` };
}

async function laptop(files = SHOP) {
  const [dev, root] = [await newUser(), repository({ files })];
  const here = await machine(dev, { learn: true });
  const run = async (env = {}, args = RUN, cwd = root) =>
    (await runCli(args, { cwd, env: { ...here.env, ...env } })).stderr;
  return { ...here, dev, root, run };
}

/** A program that fails as the shop does, and adds a dot to `log` each time that it runs. */
function counting(ms = 0) {
  const log = join(write(scratch(), { runs: "" }), "runs");
  const main = `import fs from "node:fs";
fs.appendFileSync(${JSON.stringify(log)}, ".");
Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ${ms});
${SHOP["main.mjs"]}`;
  return { files: { ...SHOP, "main.mjs": main }, countRuns: () => readFileSync(log, "utf8").length };
}

const experimentsEnd = (home: string) =>
  expect.poll(() => readdirSync(join(home, ".dejabug/experiments")), { timeout: 60_000 }).toEqual([]);

describe("with no grant", () => {
  test("only connected files are stored, nothing is run again, and the user is told how to retract", async () => {
    const { files, countRuns } = counting();
    const { dev, root, run, dejabug } = await laptop(files);
    const error = await run();
    write(root, { ...FIXED, ...UNRELATED });
    const said = await run();
    expect(said).toContain("Stored the change to src/cart.mjs.");
    expect(await storedFix(dev, error, SHOP_PROJECT)).toMatchObject({ diff: PATCH, controlled: false });
    expect(countRuns()).toBe(2);

    expect((await dejabug(root, /dejabug (memory retract .*)/.exec(said)[1].split(" "))).code).toBe(0);
    expect((await dev.lookup(error, SHOP_PROJECT)).fix).toBeUndefined();
  });

  test("a retracted fix is not stored again by debug_verify, until the command fails anew", async () => {
    const { dev, root, run, env, dejabug } = await laptop();
    const error = await run();
    const said = await run({}, RUN, write(root, FIXED));
    await dejabug(root, /dejabug (memory retract .*)/.exec(said)[1].split(" "));
    await dev.relay(root, env, ["--allow-run", COMMAND]);
    const verify = () => dev.call("debug_verify", { command: COMMAND });
    expect((await verify()).verdict).toBe("verified");
    await expect.poll(async () => JSON.stringify(await verify())).toContain("retracted");
    expect((await dev.lookup(error)).fix).toBeUndefined();

    await run({}, RUN, write(root, SHOP));
    expect(await run({}, RUN, write(root, FIXED))).toContain("Learned the fix");
  });

  test("a stylesheet that changed beside an install is not learned", async () => {
    const main = 'import pad from "left-pad";\nconsole.log(pad, "theme.css");\n';
    const { root, run } = await laptop({ ".gitignore": "node_modules\n", "main.mjs": main, "theme.css": "a{}\n" });
    await run();
    write(root, { "node_modules/left-pad/index.js": "module.exports = 1;\n", "theme.css": "a{color:red}\n" });
    expect(await run()).toContain("Nothing that changed is connected");
  });

  test("nor is an edit to the code beside a new expectation in the test that failed", async () => {
    const { root, run } = await laptop(SUM);
    const args = ["run", "--", "node", "--test"];
    await run({}, args);
    write(root, {
      "test/sum.test.mjs": SUM_TEST.replace(", 5)", ", -1)"),
      "src/sum.mjs": `${SUM["src/sum.mjs"]}export const ZERO = 0;\n`,
    });
    expect(await run({}, args)).toContain("expectations or snapshots");
  });

  test("debug_verify then adds the control, and cuts the fix down", async () => {
    const { dev, root, run, env } = await laptop();
    const error = await run();
    write(root, { ...FIXED, "main.mjs": `${SHOP["main.mjs"]}console.log("done");\n` });
    await run();
    await dev.relay(root, env, ["--allow-run", COMMAND]);
    expect((await dev.call("debug_verify", { command: COMMAND })).verdict).toBe("verified");
    await expect.poll(async () => (await dev.lookup(error)).fix).toMatchObject({ diff: PATCH, controlled: true });
  });
});

describe("with a grant", () => {
  test("the control runs in the background, on the tree that passed, and a later command says what was stored", async () => {
    const { dev, root, run, dejabug, hook } = await laptop();
    await dejabug(root, ["allow", COMMAND]);
    const error = await run();
    write(root, { ...FIXED, ...UNRELATED, "main.mjs": `${SHOP["main.mjs"]}console.log("done");\n` });
    expect(await run()).toContain("being tried in a scratch copy");
    write(root, { "src/cart.mjs": "half typed (" });
    expect(await storedFix(dev, error, SHOP_PROJECT)).toMatchObject({ diff: PATCH, controlled: true });
    await expect
      .poll(async () => (await hook(success(root, "", { command: "ls" }))).told)
      .toMatch(/Stored the change to src\/cart\.mjs.*dejabug memory retract/s);
  });

  test("that is withdrawn, no further run starts", async () => {
    const { files, countRuns } = counting(1_000);
    const { dev, root, run, dejabug, home } = await laptop(files);
    await dejabug(root, ["allow", COMMAND]);
    const error = await run();
    await run({}, RUN, write(root, { ...FIXED, ...UNRELATED }));
    await expect.poll(countRuns).toBeGreaterThan(2);
    await dejabug(root, ["allow", "--remove", COMMAND]);
    const runs = countRuns();
    await experimentsEnd(home);
    // One may have been starting.
    expect(countRuns()).toBeLessThanOrEqual(runs + 1);
    expect(await run({}, ["run", "--", "true"])).toContain("may no longer be run");
    expect((await dev.lookup(error, SHOP_PROJECT)).fix).toBeUndefined();
  });

  test("for everything, tests are repeated, and a command that might deploy or push is not", async () => {
    const { files, countRuns } = counting();
    const scripts = { test: "node --test", release: "node --test && node main.mjs" };
    const { root, run, dejabug, home } = await laptop({
      ...files,
      ...SUM,
      "package.json": JSON.stringify({ scripts }),
    });
    await dejabug(root, ["allow", "--all"]);
    await run();
    expect(await run({}, RUN, write(root, FIXED))).toContain("No run checked");
    for (const [script, said] of [
      ["release", "No run checked"],
      ["test", "being tried in a scratch copy"],
    ]) {
      const args = ["run", "--", "npm", "run", script];
      await run({}, args, write(root, SUM));
      expect(await run({}, args, write(root, SUM_FIXED))).toContain(said);
    }
    await experimentsEnd(home);
    expect(countRuns()).toBe(3);
  });

  test("under a git hook, the copy's git leaves the real index alone", async () => {
    const main = `import { execSync } from "node:child_process";\nexecSync("git add -u");\n${SHOP["main.mjs"].replace(/import (.*) from (.*);/, "const $1 = await import($2);")}`;
    const { root, run, dejabug, home } = await laptop({ ...SHOP, "main.mjs": main, "src/pricing.mjs": "" });
    const tree = join(scratch(), "linked");
    git(root, "worktree", "add", "-b", "topic", tree);
    await dejabug(tree, ["allow", COMMAND]);
    const folder = join(root, ".git/worktrees/linked");
    const inHook = { GIT_DIR: folder, GIT_INDEX_FILE: join(folder, "index") };
    await run(inHook, RUN, tree);
    expect(await run(inHook, RUN, write(tree, { ...FIXED, ...UNRELATED }))).toContain("scratch copy");
    await experimentsEnd(home);
    expect(outputOf(tree, "git diff")).toBe("");
  });

  test("the hook's control finds a cause outside the tree", async () => {
    const main = `import fs from "node:fs";\nif (!fs.existsSync("local.ini")) throw new RangeError("unknown region");\n`;
    const { dev, root, dejabug, hook } = await laptop({ ".gitignore": "local.ini\n", "main.mjs": main });
    await dejabug(root, ["allow", COMMAND]);
    const error = failureOf(root);
    await hook(failure(root, error));
    await hook(success(write(root, { "local.ini": "", "main.mjs": `${main}console.log(1);\n` }), "1"));
    await expect
      .poll(async () => (await hook(success(root, "", { command: "ls" }))).told)
      .toContain("outside the tree");
    expect((await dev.lookup(error, SHOP_PROJECT)).fix).toBeUndefined();
  });
});

describe("another selection of tests", () => {
  const files = { ...SUM, "test/other.test.mjs": 'import { test } from "node:test";\ntest("other", () => {});\n' };
  const ONE = "node --test test/sum.test.mjs";

  test.each([
    ["node --test", ONE],
    [ONE, "node --test"],
    ["node --test", "node --test 2>&1 | tail -9"],
    [`${ONE} 2>&1 | tail -40`, `${ONE} | tail -9`],
  ])("a failure of `%s` is learned from `%s`", async (failing, passing) => {
    const { dev, root, hook } = await laptop(files);
    const error = outputOf(root, failing);
    await hook((failing.includes("|") ? success : failure)(root, error, { command: failing }));
    write(root, SUM_FIXED);
    expect((await hook(success(root, outputOf(root, passing), { command: passing }))).told).toContain("src/sum.mjs");
    const { diff } = await storedFix(dev, error, SHOP_PROJECT);
    expect(listDiffLines(diff)).toEqual(["-  return a - b;", "+  return a + b;"]);
    expect((await hook(success(root, outputOf(root, ONE), { command: ONE }))).why).toContain("not seen failing");
  });

  test("a pass of other tests teaches nothing, and leaves the failure open", async () => {
    const { root, hook } = await laptop(files);
    await hook(failure(root, outputOf(root, "node --test"), { command: "node --test" }));
    write(root, SUM_FIXED);
    const passOf = async (command: string) => (await hook(success(root, outputOf(root, command), { command }))).told;
    expect(await passOf("node --test test/other.test.mjs")).toBeUndefined();
    expect(await passOf(ONE)).toContain("Learned the fix");
  });
});

describe("a fix that was proved offline", () => {
  async function provedOffline() {
    const here = await laptop();
    const error = await here.run();
    write(here.root, FIXED);
    expect(await here.run({ DEJABUG_API_KEY: here.dev.key, ...(await away()) })).toContain(
      "will be sent at the next contact",
    );
    return { ...here, error };
  }

  test("outlasts another failure of its command", async () => {
    const { dev, root, run, error } = await provedOffline();
    write(root, { "main.mjs": "missing();\n" });
    await run({ DEJABUG_API_KEY: dev.key, ...(await away()) });
    expect(await run()).toContain("Learned the fix");
    expect((await dev.lookup(error, SHOP_PROJECT)).fix.diff).toBe(PATCH);
  });

  test("is sent by a relay", async () => {
    const { dev, root, env, error } = await provedOffline();
    await dev.relay(root, env);
    expect((await storedFix(dev, error)).diff).toBe(PATCH);
  });

  test("is sent from another checkout once its own is gone, but only with the same key", async () => {
    const { dev, root, run, error, home } = await provedOffline();
    rmSync(root, { recursive: true });
    const elsewhere = (env) => run(env, ["run", "--", "true"], repository({ name: "other" }));
    await elsewhere({ DEJABUG_API_KEY: (await newUser()).key });
    expect(readdirSync(join(home, ".dejabug/queue"))).toHaveLength(1);
    await elsewhere({});
    expect((await dev.lookup(error, SHOP_PROJECT)).fix.diff).toBe(PATCH);
  });

  test("is not sent with another key from the environment, even in its own checkout", async () => {
    const { dev, run, error } = await provedOffline();
    const other = await newUser();
    await run({ DEJABUG_API_KEY: other.key }, ["run", "--", "true"]);
    expect((await other.lookup(error, SHOP_PROJECT)).fix).toBeUndefined();
    await run({}, ["run", "--", "true"]);
    expect((await dev.lookup(error, SHOP_PROJECT)).fix.diff).toBe(PATCH);
  });

  test("is not sent to another gateway", async () => {
    const { dev, root, run, env } = await laptop();
    const path = env.DEJABUG_CONFIG_PATH;
    const config = readFileSync(path, "utf8");
    writeFileSync(path, JSON.stringify({ api_base: (await away()).DEJABUG_API_BASE, api_key: "its-own" }));
    await run();
    expect(await run({}, RUN, write(root, FIXED))).toContain("is kept");
    writeFileSync(path, config);
    await run({}, ["run", "--", "true"]);
    expect((await dev.lookup(failureOf(write(root, SHOP)), SHOP_PROJECT)).fix).toBeUndefined();
  });

  test("is said to be at risk when it cannot be saved, and is still sent if the gateway is there", async () => {
    for (const [env, said] of [
      [await away(), "could not be saved to be sent later"],
      [{}, "Learned the fix"],
    ]) {
      const { dev, root, run, home } = await laptop();
      await run();
      write(home, { ".dejabug/queue": "A file, so that nothing can be saved in a folder of this name." });
      write(root, FIXED);
      expect(await run({ DEJABUG_API_KEY: dev.key, ...env })).toContain(said);
    }
  });
});

test("a forgotten error does not come back when its command next passes, until it fails anew", async () => {
  const { dev, root, run, dejabug } = await laptop();
  const error = failureOf(root);
  await run();
  await dejabug(root, ["memory", "forget"], error);
  write(root, FIXED);
  expect(await run()).toContain("forgotten");
  expect((await dev.lookup(error, SHOP_PROJECT)).state).toBe("unseen");

  await run({}, RUN, write(root, SHOP));
  expect(await run({}, RUN, write(root, FIXED))).toContain("Learned the fix");
});
