import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect } from "vitest";
import { fingerprint } from "../proof/support.ts";
import { runCli } from "../support/cli.ts";
import { git, repository, scratch, write } from "../support/projects.ts";

export const CHECK = ["node", "check.mjs"];
export const sum = (body = "a + b") => `export const sum = (a, b) => ${body};\n`;
export const check = (before = "") =>
  `import assert from "node:assert";\nimport * as fs from "node:fs";\nimport { sum } from "./src/sum.mjs";\n${before}\nassert.equal(sum(2, 3), 5);\n`;
export const WORKING = { "src/sum.mjs": sum(), "check.mjs": check() };
export const BROKEN = { "src/sum.mjs": sum("a - b") };

export const testFile = (...tests: string[]) =>
  `import assert from "node:assert";\nimport * as fs from "node:fs";\nimport { test } from "node:test";\nimport { sum } from "../src/sum.mjs";\n${tests.join("\n")}\n`;
export const ADDS = 'test("adds two numbers", () => assert.equal(sum(2, 3), 5));';

/** A repository with a config of its own. `bisect` also checks that no byte of it, or of its .git, has changed. */
export function project(files: object = WORKING, root = repository({ files })) {
  const env = { DEJABUG_CONFIG_PATH: join(scratch(), "config.json"), CI: "" };
  const head = () => git(root, "rev-parse", "HEAD").trim();
  let fillers = 0;
  const commit = (changed: object, subject = "Change") => {
    git(write(root, changed), "add", ".");
    git(root, "commit", "-m", subject);
    return head();
  };
  return {
    root,
    env,
    first: head(),
    commit,
    edit: (changed: object) => write(root, changed),
    git: (...args: string[]) => git(root, ...args),
    fill(count: number) {
      for (let left = count; left > 0; left--) commit({ [`notes/${++fillers}.txt`]: "note\n" });
    },
    /** Commits "Step 0" and so on, each of which writes one file. */
    addSteps(count: number, change: (at: number) => string[]) {
      const [branch, from] = [git(root, "branch", "--show-current").trim(), head()];
      const commits = Array.from({ length: count }, (_, at) => {
        const [path, text] = change(at);
        const header = `commit refs/heads/${branch}\ncommitter T <t@example.com> 1700000000 +0000\ndata <<.\nStep ${at}\n.\n`;
        return `${header}${at ? "" : `from ${from}\n`}M 100644 inline ${path}\ndata ${text.length}\n${text}\n`;
      });
      execFileSync("git", ["fast-import", "--quiet"], { cwd: root, input: commits.join("") });
      git(root, "reset", "--hard");
    },
    async bisect(command = CHECK, { flags = [] as string[], cwd = "" } = {}) {
      const before = fingerprint(root);
      const ran = await runCli(["bisect", "--json", ...flags, "--", ...command], { cwd: join(root, cwd), env });
      expect(ran.stderr).toBe("");
      expect(fingerprint(root)).toBe(before);
      return JSON.parse(ran.stdout);
    },
  };
}

/** Code that sets `run` to how many runs came before this one, in any copy. */
export function countRuns() {
  // Only one process can make a folder, so two runs at once get different numbers.
  return `let run = 0; for (;; run++) try { fs.mkdirSync("${scratch()}/" + run); break; } catch {}`;
}

export const changedLines = (diff: string) => diff.split("\n").filter((line) => /^[-+](?![-+])/.test(line));
