import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inject } from "vitest";
import { dejabug } from "../proof/support.ts";
import { git, repository, scratch, write } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";

export const CI_SCOPES = ["memory:read", "memory:write"];

const testFile = (imports: string, name: string, body: string) =>
  `import assert from "node:assert";\nimport { test } from "node:test";\n${imports}\ntest("${name}", () => {\n  ${body}\n});\n`;

/** Its tests pass, except that one fails while SLOW_DISK is set, as a flake does by chance. */
export const PROJECT = {
  ".gitignore": "report.xml\n",
  "src/price.mjs": "export const total = (items) => items.length * 5;\nexport const tax = (sum) => sum / 10;\n",
  "src/lock.mjs": `export function lock() {\n  if (process.env.SLOW_DISK) throw new Error("The lock on the ledger timed out");\n  return true;\n}\n`,
  "test/shop.test.mjs": `${testFile('import { lock } from "../src/lock.mjs";\nimport { tax, total } from "../src/price.mjs";', "totals the cart", "assert.equal(total([1, 2]), 10);")}
test("adds the tax", () => {\n  assert.equal(tax(30), 3);\n});
test("locks the ledger", () => {\n  assert.ok(lock());\n});\n`,
};
export const BROKEN_TOTAL = { "src/price.mjs": PROJECT["src/price.mjs"].replace("* 5", "* 6") };
export const BROKEN_TAX = { "src/price.mjs": PROJECT["src/price.mjs"].replace("/ 10", "/ 15") };
export const WORKING = { "src/price.mjs": PROJECT["src/price.mjs"] };

export const TEST = ["node", "--test", "--test-reporter=spec"];

/** The variables of one job, as each system documents them. */
export const SYSTEMS = {
  github({ path, sha, branch, pullRequest, number, attempt, folder }) {
    const event = { repository: { default_branch: "trunk" }, pull_request: pullRequest && { number: pullRequest } };
    writeFileSync(join(folder, "event.json"), JSON.stringify(event));
    return {
      GITHUB_ACTIONS: "true",
      GITHUB_SERVER_URL: "https://git.example.com",
      GITHUB_REPOSITORY: path,
      GITHUB_EVENT_NAME: pullRequest ? "pull_request" : "push",
      GITHUB_EVENT_PATH: join(folder, "event.json"),
      GITHUB_REF: pullRequest ? `refs/pull/${pullRequest}/merge` : `refs/heads/${branch}`,
      GITHUB_HEAD_REF: pullRequest ? branch : "",
      GITHUB_SHA: sha,
      GITHUB_WORKFLOW: "CI",
      GITHUB_JOB: "test",
      GITHUB_RUN_ID: String(9000 + number),
      GITHUB_RUN_NUMBER: String(number),
      GITHUB_RUN_ATTEMPT: String(attempt),
      GITHUB_STEP_SUMMARY: join(folder, "summary.md"),
      RUNNER_OS: "Linux",
    };
  },
  gitlab({ path, sha, branch, pullRequest, number, attempt }) {
    const project = `https://git.example.com/${path}`;
    return {
      GITLAB_CI: "true",
      CI_PROJECT_URL: project,
      CI_DEFAULT_BRANCH: "trunk",
      CI_COMMIT_SHA: sha,
      CI_COMMIT_REF_NAME: branch,
      CI_PIPELINE_SOURCE: pullRequest ? "merge_request_event" : "push",
      ...(pullRequest
        ? { CI_MERGE_REQUEST_IID: String(pullRequest), CI_MERGE_REQUEST_SOURCE_BRANCH_NAME: branch }
        : { CI_COMMIT_BRANCH: branch }),
      CI_PIPELINE_IID: String(number),
      CI_JOB_NAME: "test",
      CI_JOB_ID: `${number}0${attempt}`,
      CI_JOB_URL: `${project}/-/jobs/${number}0${attempt}`,
    };
  },
};

/** A team with a repository whose default branch is `trunk`, a key for CI, and a teammate with a clone of their own. */
export async function createTeam(system: keyof typeof SYSTEMS, files = PROJECT) {
  const [team, path] = [unique("team"), `acme/${unique("shop")}`];
  const [ci, teammate] = [await newUser({ team, scopes: CI_SCOPES }), await newUser({ team })];
  const origin = repository({ files });
  git(origin, "branch", "-M", "trunk");
  const laptop = join(scratch(), "my-shop");
  git(origin, "clone", ".", laptop);
  git(laptop, "remote", "set-url", "origin", `git@git.example.com:${path}.git`);
  const numbers = new Map<string, number>();
  const head = () => {
    const sha = git(origin, "rev-parse", "HEAD").trim();
    numbers.set(sha, numbers.size + 1);
    return sha;
  };

  return {
    teammate,
    origin,
    laptop,
    path,
    first: head(),

    push(changed: Record<string, string>) {
      git(write(origin, { "NOTES.md": randomUUID(), ...changed }), "add", ".");
      git(origin, "commit", "-m", "Change");
      return head();
    },

    /** Runs a job in a new shallow, detached checkout. */
    async run(sha: string, { branch = "trunk", pullRequest = 0, attempt = 1, env = {}, args = ["--", ...TEST] } = {}) {
      const folder = scratch();
      const checkout = join(folder, "build");
      git(folder, "init", "build");
      git(checkout, "fetch", "--depth=1", `file://${origin}`, sha);
      git(checkout, "checkout", "--detach", sha);
      git(checkout, "remote", "add", "origin", `https://token:secret@git.example.com/${path}`);
      const job = {
        path,
        sha,
        branch,
        pullRequest: pullRequest || undefined,
        number: numbers.get(sha),
        attempt,
        folder,
      };
      const ended = await dejabug(ci, checkout, ["run", ...args], {
        // The remote's host is made up, so nothing may be fetched from it.
        env: { CI: "true", GIT_ALLOW_PROTOCOL: "file", ...SYSTEMS[system](job), ...env },
      });
      const summary = join(folder, "summary.md");
      return { ...ended, summary: existsSync(summary) ? readFileSync(summary, "utf8") : undefined };
    },
  };
}

export const hash = (n: number) => String(n).padStart(7, "0").padEnd(40, "c");

/** Reports runs as the command line does, of made-up commits: commit n follows commit n - 1. */
export async function createReporter({
  gateway = inject("gateway"),
  team = unique("team"),
  name = unique("shop"),
} = {}) {
  const user = await newUser({ gateway, team });
  const repository = { remote: `git.example.com/acme/${name}`, folderId: "ci", folderName: name };
  const post = async (route: string, body: object) => {
    const request = { method: "POST", headers: user.headers, body: JSON.stringify({ repository, ...body }) };
    const response = await fetch(`${gateway.url}/api/memory/${route}`, request);
    return { status: response.status, ...(await response.json()) };
  };
  const newId = () => randomUUID().slice(0, 8);
  const lookup = (text: string) => user.lookup(text, { project: name });
  return {
    user,
    team,
    name,
    post,
    lookup,
    history: async (text: string) => (await lookup(text)).history,
    report(n: number, texts: string[], run = {}, outcome = {}) {
      const code = { commit: hash(n), tree: `tree${n}`, ancestors: [hash(n - 1)], committedAt: 1.7e12, number: n };
      const job = { id: newId(), attempt: newId(), branch: "main", isDefault: true, job: "test", command: "npm test" };
      const failures = texts.map((text) => ({ text }));
      return post("ci/runs", {
        run: { ...code, ...job, ...run },
        outcome: { isGreen: texts.length === 0, failures, passed: [], skipped: [], ...outcome },
      });
    },
  };
}
