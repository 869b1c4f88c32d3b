import { spawnSync } from "node:child_process";
import { createServer as createHttpServer, request } from "node:http";
import { createServer } from "node:net";
import { expect, inject, test } from "vitest";
import { dejabug } from "../proof/support.ts";
import { CLEAN_ENV } from "../support/cli.ts";
import { listen } from "../support/listen.ts";
import { git, write } from "../support/projects.ts";
import { BROKEN_TAX, BROKEN_TOTAL, createTeam, PROJECT, TEST, WORKING } from "./support.ts";

const FLAKE = { SLOW_DISK: "1" };
const WITH_JUNIT = [
  ...["--junit", "*.xml", "--", ...TEST],
  ...["--test-reporter-destination=stdout", "--test-reporter=junit", "--test-reporter-destination=report.xml"],
];

/** What the tests print on a laptop with these changes. */
function failLocally(laptop: string, files: object, env = {}) {
  const [file, ...args] = TEST;
  const { status, stdout } = spawnSync(file, args, { cwd: write(laptop, files), env: { ...CLEAN_ENV, ...env } });
  expect(status).toBe(1);
  git(laptop, "checkout", ".");
  return String(stdout);
}

test.each([
  ["github", WITH_JUNIT, /\/actions\/runs\/9002$/],
  ["gitlab", ["--", ...TEST], /\/-\/jobs\/201$/],
] as const)("a week on %s gives a teammate the right history at each point", async (system, args, url) => {
  const team = await createTeam(system);
  const { teammate, laptop, origin, path } = team;
  const run = (sha: string, job = {}) => team.run(sha, { args, ...job });
  const lookup = (text: string) => teammate.lookup(text, { project: path });
  const history = async (text: string) => (await lookup(text)).history;
  const hook = async (output: string) => {
    const event = { hook_event_name: "PostToolUseFailure", tool_name: "Bash", cwd: laptop };
    const stdin = JSON.stringify({ ...event, tool_input: { command: "node --test" }, error: `Exit code 1\n${output}` });
    return (await dejabug(teammate, laptop, ["hook"], { stdin })).stdout;
  };
  const [total, tax] = [failLocally(laptop, BROKEN_TOTAL), failLocally(laptop, BROKEN_TAX)];
  const flake = failLocally(laptop, {}, FLAKE);

  // Monday: CI starts to report, and is green.
  expect(await history(total)).toBeUndefined();
  expect(await run(team.first)).toMatchObject({ code: 0, stderr: "", summary: undefined });
  expect(await history(total)).toEqual({ status: "new", summary: expect.stringMatching(/^Never seen.*trunk.*passed/) });
  expect(await hook(total)).toBe("");

  // Tuesday: a commit breaks the default branch, and another lands on top.
  const breakage = team.push(BROKEN_TOTAL);
  const since = `Failing on trunk, the default branch, since ${breakage.slice(0, 7)}`;
  const red = await run(breakage);
  expect(red).toMatchObject({ code: 1, stderr: expect.stringContaining(since) });
  expect(red.summary?.includes(since)).toBe(system === "github" || undefined);
  await run(team.push({}));
  const failing = { status: "failing", branch: "trunk", commit: breakage, url: expect.stringMatching(url) };
  expect(await lookup(total)).toMatchObject({ history: failing, seen_count: 2, next: expect.stringContaining("too") });
  expect(await hook(total)).toContain(since);

  // Wednesday: a pull request from a fork's own trunk mends that test and breaks another.
  git(origin, "switch", "-c", "contribution");
  await run(team.push(BROKEN_TAX), { pullRequest: 7 });
  git(origin, "switch", "trunk");
  expect(await history(total)).toMatchObject(failing);
  expect(await history(tax)).toMatchObject({ status: "seen", branch: "pull request 7" });

  // Thursday: the fix lands, in a run where another test fails by chance. Its rerun passes.
  const fix = team.push(WORKING);
  await run(fix, { env: FLAKE });
  expect(await history(total)).toMatchObject({ status: "fixed", commit: fix });
  await run(fix, { attempt: 2 });
  expect(await history(flake)).toMatchObject({ status: "flaky", failed: 1, runs: 2, commit: fix });

  // Friday: somebody runs Tuesday's commit again, and the teammate, who has not pulled, meets both failures.
  await run(breakage, { attempt: 2 });
  const fixed = `Fixed on trunk since ${fix.slice(0, 7)}`;
  expect((await teammate.debug(total, { project: path })).memory.history.summary).toContain(fixed);
  expect((await dejabug(teammate, laptop, ["memory", "show"], { stdin: flake })).stdout).toContain("failed 1 of 2");
  const both = await dejabug(teammate, write(laptop, BROKEN_TOTAL), ["run", "--no-learn", "--", ...TEST], {
    env: FLAKE,
  });
  expect(both.stderr).toContain(fixed);
  expect(both.stderr).toContain("Flaky: ");
});

test("elsewhere flags name the run, and a run that dies before its tests or skips one fixes nothing", async () => {
  const team = await createTeam("gitlab");
  const flags = ["--branch", "origin/trunk", "--default-branch", "trunk", "--job", "unit"];
  const run = (sha: string, env = {}) =>
    team.run(sha, {
      env: { GITLAB_CI: "", ...env },
      args: [...flags, "--run-url", `https://ci.example.com/${sha}`, ...WITH_JUNIT],
    });
  const total = failLocally(team.laptop, BROKEN_TOTAL);
  const history = async () => (await team.teammate.lookup(total, { project: team.path })).history;

  const breakage = team.push(BROKEN_TOTAL);
  await run(breakage);
  await run(team.push({ "test/shop.test.mjs": 'import "./missing.mjs";\n' }));
  expect(await history()).toMatchObject({
    status: "failing",
    commit: breakage,
    url: `https://ci.example.com/${breakage}`,
    summary: expect.stringContaining("do not show whether it still fails"),
  });
  await run(
    team.push({ "test/shop.test.mjs": PROJECT["test/shop.test.mjs"].replace('test("totals', 'test.skip("totals') }),
  );
  expect(await history()).toMatchObject({ status: "seen", summary: expect.stringContaining("without running this") });
});

test("stored text stays text in the summary and in the log", async () => {
  const team = await createTeam("github");
  const total = failLocally(team.laptop, BROKEN_TOTAL);
  const fix = "Multiply by 5.\n````\n<img src=x> [a](https://example.com)\n::error::one\n##[error]two";
  await team.run(team.first);
  await team.teammate.teach(total, fix, { project: team.path });
  const { stderr, summary } = await team.run(team.push(BROKEN_TOTAL), { env: { GITHUB_JOB: "<b>*x*" } });
  expect(stderr).toContain("| ::error::one");
  expect(stderr).not.toMatch(/^\s*::|##\[/m);
  expect(summary).toMatch(/^`````text\n(?:.*\n)*.*<img src=x>(?:.*\n)*`````$/m);
  expect(summary.replace(/^(`{3,})text\n[\s\S]*?^\1$/gm, "")).not.toMatch(/<img|<b>|\*x|example\.com\)/);
});

test("a gateway that is silent does not change a build, and one that is cold still gets the record", async () => {
  const team = await createTeam("github");
  const args = ["--", "node", "-e", "null.amount"];
  const silent = `http://127.0.0.1:${await listen(createServer((socket) => socket.on("error", () => {})))}`;
  let isFirst = true;
  const cold = createHttpServer((incoming, response) => {
    const { url, method, headers } = incoming;
    if (isFirst) {
      isFirst = false;
      return response.destroy();
    }
    const pass = () =>
      incoming.pipe(
        request(inject("gateway").url + url, { method, headers }, (answer) =>
          answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
        ).on("error", () => response.destroy()),
      );
    setTimeout(pass, url === "/health" ? 0 : 1_200);
  });
  const [away, slow] = await Promise.all([
    team.run(team.first, { args: ["--", "node", "-e", ""], env: { DEJABUG_API_BASE: silent } }),
    team.run(team.first, { args, env: { DEJABUG_API_BASE: `http://127.0.0.1:${await listen(cold)}` } }),
  ]);
  expect(away).toMatchObject({ code: 0, stderr: `Dejabug: Memory is out of reach. ${silent} did not answer.\n` });
  expect(slow).toMatchObject({ code: 1, stderr: expect.stringContaining("Failing on trunk") });
});
