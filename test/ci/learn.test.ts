import { randomUUID } from "node:crypto";
import { renameSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { dejabug, fingerprint, outputOf, SUM, SUM_FIXED, SUM_TEST } from "../proof/support.ts";
import { clone, git, repository, scratch, write } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";
import { CI_SCOPES, createReporter, hash, SYSTEMS, TEST } from "./support.ts";

const FILES = {
  ...SUM,
  "src/sum.mjs": `import "./setup.mjs";\n${SUM["src/sum.mjs"]}`,
  "src/setup.mjs": "export const retries = 1;\n",
  "src/banner.mjs": 'export const banner = "Hello";\n',
  "package.json": '{\n  "dependencies": {\n    "left-pad": "1.2.0"\n  }\n}\n',
};
const FIXED = { "src/sum.mjs": `import "./setup.mjs";\n${SUM_FIXED["src/sum.mjs"]}` };
const UNRELATED = { "src/banner.mjs": 'export const banner = "Welcome";\n' };
const short = (sha: string) => sha.slice(0, 12);

/** A repository whose test fails, its bare remote, and GitHub jobs that check out one commit of it. */
async function createProject() {
  const [team, path] = [unique("team"), `acme/${unique("sum")}`];
  const [ci, teammate] = [await newUser({ team, scopes: CI_SCOPES }), await newUser({ team })];
  const work = repository({ files: FILES });
  git(work, "branch", "-M", "trunk");
  const remote = join(scratch(), "remote.git");
  git(work, "init", "--bare", remote);
  const laptop = clone(work);
  git(laptop, "remote", "set-url", "origin", `git@git.example.com:${path}.git`);
  const head = () => git(work, "rev-parse", "HEAD").trim();
  let number = 0;

  const checkOut = () => {
    const checkout = join(scratch(), "build");
    git(work, "push", remote, `HEAD:refs/runs/${++number}`);
    git(work, "init", checkout);
    git(checkout, "remote", "add", "origin", `file://${remote}`);
    git(checkout, "fetch", "--depth=1", "origin", head());
    git(checkout, "checkout", "--detach", head());
    return checkout;
  };
  const run = async ({ branch = "trunk", pullRequest = 0, tip = "", flags = [], checkout = checkOut() } = {}) => {
    const folder = scratch();
    const env = SYSTEMS.github({ path, sha: head(), branch, pullRequest, number, attempt: 1, folder });
    const request = pullRequest ? { number: pullRequest, head: { sha: tip } } : undefined;
    write(folder, { "event.json": JSON.stringify({ repository: { default_branch: "trunk" }, pull_request: request }) });
    return dejabug(ci, checkout, ["run", ...flags, "--", ...TEST], { env: { CI: "true", ...env } });
  };
  const commit = (files: Record<string, string>) => {
    git(write(work, files), "add", ".");
    git(work, "commit", "-m", randomUUID());
    return head();
  };
  const error = outputOf(laptop, TEST.join(" "));
  const lookup = () => teammate.lookup(error, { project: path.slice("acme/".length) });
  return { teammate, work, remote, laptop, error, head, checkOut, run, commit, lookup };
}

describe("with real git", () => {
  test("red to green stores the connected change, and names its commit to those who lack it", async () => {
    const { teammate, work, laptop, error, checkOut, run, commit, lookup } = await createProject();
    expect((await run()).code).toBe(1);
    git(work, "checkout", "-b", "fix");
    const fix = commit(FIXED);
    git(work, "checkout", "trunk");
    commit(UNRELATED);
    git(work, "merge", "--no-ff", "-m", "Merge", "fix");
    const checkout = checkOut();
    const before = fingerprint(checkout);
    const green = await run({ checkout });
    expect(green).toMatchObject({
      code: 0,
      stderr: expect.stringContaining(`The fix is in commit ${short(fix)} on trunk.`),
    });
    expect(fingerprint(checkout)).toBe(before);

    const known = await lookup();
    const ci = { commits: [fix], branch: "trunk", on_default_branch: true };
    expect(known).toMatchObject({
      state: "confirmed",
      fix: { evidence: "observed", controlled: false, commit: fix, ci },
    });
    expect(known.fix.diff).toContain("+  return a + b;");
    expect(known.fix.diff).not.toContain("banner");
    expect(known.next).toContain(`If this checkout lacks commit ${short(fix)} on trunk`);

    await teammate.relay(laptop);
    const event = {
      hook_event_name: "PostToolUseFailure",
      tool_name: "Bash",
      cwd: laptop,
      error: `Exit code 1\n${error}`,
    };
    const stdin = JSON.stringify({ ...event, tool_input: { command: TEST.join(" ") } });
    const listAdvice = async () => [
      (await teammate.lookup(error)).next,
      (await teammate.call("debug_error", { errorText: error, expected: randomUUID() })).next,
      (await dejabug(teammate, laptop, ["hook"], { stdin })).stdout,
    ];
    const ran = await dejabug(teammate, laptop, ["run", "--", ...TEST]);
    for (const advice of [ran.stderr, ...(await listAdvice())])
      expect(advice).toContain(`Pick up commit ${short(fix)} on trunk.`);
    git(laptop, "pull", work, "trunk");
    for (const advice of await listAdvice()) {
      expect(advice).toMatch(/has (?:it|the fix) already|has the stored fix/);
      expect(advice).not.toMatch(/pick (?:\w+ )?up|pull or merge/i);
    }
  });

  test.for([
    ["a pull request's fix names its own commit, and not the trial merge", UNRELATED, true],
    [
      "a pull request teaches nothing when its base changed the same code",
      { "src/setup.mjs": "export const retries = 2;\n" },
      false,
    ],
  ])("%s", async ([, onBase, isLearned]) => {
    const { work, run, commit, lookup } = await createProject();
    const push = async (files: Record<string, string>) => {
      git(work, "checkout", "topic");
      const tip = commit(files);
      git(work, "checkout", "--detach", "trunk");
      git(work, "merge", "--no-ff", "-m", "Trial", "topic");
      return { tip, ...(await run({ branch: "topic", pullRequest: 7, tip })) };
    };
    git(work, "branch", "topic");
    await push({ "NOTES.md": "A start.\n" });
    git(work, "checkout", "trunk");
    commit(onBase);
    const { tip, stderr } = await push(FIXED);
    const { fix, next } = await lookup();
    if (!isLearned) return expect([fix, stderr]).toEqual([undefined, expect.stringContaining("outside this branch")]);
    expect(fix.ci).toMatchObject({ commits: [tip], pull_request: "7", on_default_branch: false });
    for (const said of [fix.text, next])
      expect(said).toMatch(/of pull request 7 \(topic\).*anybody may have written it/);
  });

  const CASES = {
    "a changed expectation": [
      "expectations",
      ({ commit }) => commit({ "test/sum.test.mjs": SUM_TEST.replace("5)", "-1)") }),
    ],
    "a skipped test beside a change to the code": [
      "skips",
      ({ commit }) => commit({ ...FIXED, "test/sum.test.mjs": SUM_TEST.replace('test("', 'test.skip("') }),
    ],
    "a dependency update that the error does not name": [
      "Dependencies that the error does not name",
      ({ commit }) => commit({ ...FIXED, "package.json": FILES["package.json"].replace("1.2.0", "1.3.0") }),
    ],
    "a force-push": ["force-pushed", ({ work }) => git(write(work, FIXED), "commit", "--amend", "-am", "Again")],
    "a merge of the default branch": [
      "Another branch was merged in",
      ({ work, commit }) => {
        git(work, "checkout", "trunk");
        commit(FIXED);
        git(work, "checkout", "topic");
        git(work, "merge", "--no-ff", "-m", "Merge", "trunk");
      },
    ],
  };
  test.for(Object.keys(CASES))("nothing is learned from %s", async (name) => {
    const [reason, change] = CASES[name];
    const project = await createProject();
    git(project.work, "checkout", "-b", "topic");
    await project.run({ branch: "topic" });
    change(project);
    expect(await project.run({ branch: "topic" })).toMatchObject({ code: 0, stderr: expect.stringContaining(reason) });
    expect((await project.lookup()).fix).toBeUndefined();
  });

  test("a remote that is away fails no build, and --no-learn does not ask it", async () => {
    const { remote, checkOut, run, commit, lookup } = await createProject();
    await run();
    await run({ branch: "topic" });
    commit(FIXED);
    const checkout = checkOut();
    renameSync(remote, `${remote}.gone`);
    expect(await run({ checkout })).toMatchObject({ code: 0, stderr: expect.stringContaining("could not be fetched") });
    expect(await run({ checkout, branch: "topic", flags: ["--no-learn"] })).toMatchObject({ code: 0, stderr: "" });
    expect((await lookup()).fix).toBeUndefined();
  });
});

describe("what the gateway takes from CI", () => {
  const text = "TypeError: Cannot read properties of undefined (reading 'amount')\n    at total (src/cart.mjs:2:35)";
  const toDiff = (line: string) => `--- a/src/cart.mjs\n+++ b/src/cart.mjs\n@@ -2 +2 @@\n-  old();\n+  ${line};\n`;
  const PULL = { branch: "topic", pullRequest: "7", isDefault: false };

  async function createLearner() {
    const reporter = await createReporter();
    const offer = (n: number, id: string, line: string, more = {}) => {
      const run = {
        id,
        attempt: id,
        commit: hash(n),
        tree: `tree${n}`,
        ancestors: [],
        job: "test",
        command: "npm test",
      };
      const proof = {
        id,
        text,
        command: "npm test",
        diff: toDiff(line),
        omitted: [],
        commits: [hash(n)],
        controlled: true,
      };
      return reporter.post("ci/fixes", { run: { ...run, branch: "main", isDefault: true, ...more }, proofs: [proof] });
    };
    const learn = async (n: number, line: string, where = {}) => {
      await reporter.report(n - 1, [text], where);
      await reporter.report(n, [], { ...where, id: `run${n}` });
      return offer(n, `run${n}`, line, where);
    };
    return { ...reporter, offer, learn };
  }

  test("only the fix of an error that the run ended, and never as controlled", async () => {
    const { report, offer, learn, lookup } = await createLearner();
    await report(1, [text], { id: "red" });
    expect((await offer(1, "red", "early()")).fixes).toEqual([]);
    expect((await offer(2, "unreported", "early()")).fixes).toEqual([]);
    await report(2, [], { ...PULL, id: "elsewhere" });
    expect((await offer(2, "elsewhere", "early()", PULL)).fixes).toEqual([]);
    expect((await learn(4, "mended()")).fixes).toHaveLength(1);
    expect((await lookup(text)).fix).toMatchObject({ diff: toDiff("mended()"), controlled: false });
  });

  test("nothing of a flake", async () => {
    const { report, offer, learn, lookup } = await createLearner();
    await report(1, [text]);
    await report(1, [], { id: "rerun" });
    expect((await offer(1, "rerun", "lucky()")).fixes).toEqual([]);
    expect((await learn(3, "lucky()")).fixes).toEqual([]);
    expect((await lookup(text)).fix).toBeUndefined();
  });

  test("a pull request's fix stays behind the default branch's, until it is merged", async () => {
    const { learn, lookup } = await createLearner();
    const listCommits = async () => {
      const { fix, other_fixes } = await lookup(text);
      return [fix, ...other_fixes].map(({ commit, ci }) => [commit, ci.on_default_branch]);
    };
    await learn(2, "offered()", PULL);
    await learn(4, "mended()");
    await learn(6, "mended()", PULL);
    expect(await listCommits()).toEqual([
      [hash(4), true],
      [hash(2), false],
    ]);
    await learn(8, "offered()");
    expect(await listCommits()).toEqual([
      [hash(4), true],
      [hash(8), true],
    ]);
    expect((await lookup(text)).other_fixes[0].text).not.toContain("pull request");
  });
});
