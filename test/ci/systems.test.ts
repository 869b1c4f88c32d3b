import { join } from "node:path";
import { expect, test } from "vitest";
import { describeRun } from "../../src/cli/run/ci/describe-run.ts";
import { CiRun } from "../../src/core/ci/report.ts";
import { findRootAround } from "../../src/relay/root.ts";
import { git, repository, scratch, write } from "../support/projects.ts";

const OTHER_SHA = "b".repeat(40);

function setUp() {
  const root = repository({ remote: "https://git.example.com/acme/shop.git" });
  const [sha, folder] = [git(root, "rev-parse", "HEAD").trim(), scratch()];
  const describe = async (env: object, flags = {}, cwd = root) => {
    const { run, repository } = await describeRun(findRootAround(cwd), "npm test", flags, env);
    return { ...CiRun.parse(run), remote: repository.remote };
  };
  const github = (event: string, ref: string, payload = {}) => ({
    GITHUB_ACTIONS: "true",
    GITHUB_EVENT_NAME: event,
    GITHUB_REF: ref,
    GITHUB_SHA: sha,
    GITHUB_SERVER_URL: "https://git.example.com",
    GITHUB_REPOSITORY: "acme/shop",
    GITHUB_EVENT_PATH: join(
      write(folder, { e: JSON.stringify({ repository: { default_branch: "dev" }, ...payload }) }),
      "e",
    ),
  });
  return { root, sha, describe, github };
}

test("on GitHub, only a run of the default branch's own commit counts as the default branch's", async () => {
  const { sha, describe, github } = setUp();
  const after = (event: string, full_name: string) => ({
    workflow_run: { event, head_branch: "dev", head_sha: sha, head_repository: { full_name }, pull_requests: [] },
  });
  const pull = { pull_request: { number: 7, head: { sha: OTHER_SHA } } };
  const DEV = "refs/heads/dev";
  for (const [event, ref, payload, expected] of [
    ["push", DEV, {}, { isDefault: true, branch: "dev" }],
    ["schedule", DEV, { repository: undefined }, { isDefault: true }],
    ["workflow_run", DEV, after("push", "acme/shop"), { isDefault: true }],
    ["push", "refs/heads/main", {}, { branch: "main" }],
    ["push", "refs/tags/dev", {}, { branch: "tag dev" }],
    ["pull_request", "refs/pull/7/merge", {}, { pullRequest: "7" }],
    ["pull_request", DEV, pull, { pullRequest: "7" }],
    ["pull_request_target", DEV, pull, { pullRequest: "7" }],
    ["workflow_run", DEV, after("pull_request", "eve/shop"), { pullRequest: expect.any(String) }],
    ["workflow_run", DEV, after("issue_comment", "acme/shop"), {}],
    ["issue_comment", DEV, {}, {}],
    ["merge_group", "refs/heads/gh-readonly-queue/dev/pr-7-abc", {}, { branch: "gh-readonly-queue/dev/pr-7-abc" }],
  ])
    expect(await describe(github(event, ref, payload)), `${event} ${ref}`).toMatchObject({
      isDefault: false,
      ...expected,
    });

  expect(await describe({ ...github("push", DEV), GITHUB_SHA: OTHER_SHA })).toMatchObject({
    isDefault: false,
    commit: sha,
  });
  expect(await describe(github("pull_request_target", DEV, pull), { branch: "dev" })).toMatchObject({
    isDefault: false,
  });
});

test("a matrix's system and language name the job, and a checkout without git is known by the variables", async () => {
  const { sha, describe, github } = setUp();
  const PATH = "/opt/cache/node/20.11.0/x64/bin:/opt/cache/Python/3.12.1/x64:/opt/cache/Python/3.12.1/x64/bin:/usr/bin";
  const job = { GITHUB_JOB: "test", RUNNER_OS: "Linux", RUNNER_ARCH: "X64", RUNNER_TOOL_CACHE: "/opt/cache", PATH };
  expect(await describe({ ...github("push", "refs/heads/dev"), ...job }, {}, scratch())).toMatchObject({
    job: "test (Linux X64, Python 3.12, node 20)",
    isDefault: true,
    commit: sha,
    remote: "git.example.com/acme/shop",
  });
});

test("on GitHub, a ref's short name is enough, and each job's step has its own name", async () => {
  const { sha, describe } = setUp();
  const env = { GITHUB_ACTIONS: "true", GITHUB_SHA: sha, GITHUB_REF_NAME: "main", RUNNER_NAME: "one" };
  const { isDefault, step } = await describe(env);
  expect(isDefault).toBe(true);
  expect(await describe({ ...env, GITHUB_REF_TYPE: "tag" })).toMatchObject({ isDefault: false, step });
  expect(await describe({ ...env, GITHUB_HEAD_REF: "topic" })).toMatchObject({ isDefault: false });
  for (const other of [{ RUNNER_NAME: "two" }, { RUNNER_TRACKING_ID: "job" }, { GITHUB_ACTION: "__run_2" }])
    expect((await describe({ ...env, ...other })).step).not.toBe(step);
});

test("a run's address keeps no password or token", async () => {
  const runUrl = "https://bot:hunter2hunter2@ci.example.com/job/7?token=9f8e7d6c5b4a39281706f5e4d3c2b1a0";
  const { url } = await setUp().describe({}, { runUrl });
  expect(url).toContain("ci.example.com/job/7");
  expect(url).not.toMatch(/hunter2|9f8e7d6c/);
});

test("on GitLab, a tag and a fork's merge request are not the default branch, and reach the team's project", async () => {
  const { root, sha, describe } = setUp();
  const project = "https://gitlab.example.com/acme/shop";
  const env = {
    GITLAB_CI: "true",
    CI_COMMIT_SHA: sha,
    CI_DEFAULT_BRANCH: "dev",
    CI_COMMIT_REF_NAME: "dev",
    CI_PROJECT_URL: project,
  };
  const remote = "gitlab.example.com/acme/shop";
  expect(await describe({ ...env, CI_COMMIT_BRANCH: "dev" })).toMatchObject({ isDefault: true, remote });
  expect(await describe({ ...env, CI_COMMIT_TAG: "dev" })).toMatchObject({ isDefault: false });
  expect(await describe(env)).toMatchObject({ isDefault: true });
  expect(await describe({ ...env, CI_MERGE_REQUEST_SOURCE_BRANCH_NAME: "dev" })).toMatchObject({ isDefault: false });
  const external = { CI_COMMIT_BRANCH: "dev", CI_EXTERNAL_PULL_REQUEST_IID: "3" };
  expect(await describe({ ...env, ...external })).toMatchObject({ isDefault: false, pullRequest: "3" });

  const fork = "https://gitlab.example.com/eve/shop";
  git(root, "remote", "set-url", "origin", fork);
  const request = { CI_PROJECT_URL: fork, CI_MERGE_REQUEST_IID: "7", CI_MERGE_REQUEST_PROJECT_URL: project };
  expect(await describe({ ...env, ...request })).toMatchObject({ isDefault: false, pullRequest: "7", remote });
});

test("an edit makes another tree, an empty commit or a stray file does not, and a bad flag is named", async () => {
  const { root, describe } = setUp();
  const flags = { branch: "main", pullRequest: "false" };
  const { tree, isDefault } = await describe({}, flags);
  expect(isDefault).toBe(true);
  git(write(root, { "build.log": "x" }), "commit", "--allow-empty", "-m", "Run CI again");
  expect((await describe({}, flags)).tree).toBe(tree);
  write(root, { "main.mjs": "" });
  expect((await describe({}, flags)).tree).not.toBe(tree);
  await expect(describe({}, { commit: "nonsense" })).rejects.toThrow("--commit names no commit");
  await expect(describe({}, { runUrl: "javascript:1" })).rejects.toThrow("--run-url takes");
});
