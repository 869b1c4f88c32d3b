import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { JOB_TOOLS } from "../support/jobs.ts";
import { needs } from "../support/programs.ts";
import { scratch } from "../support/projects.ts";
import { BROKEN, project, sum } from "./support.ts";

test("a test that another disturbs passes alone, whether that happens now and then or since a commit", async (context) => {
  needs(context, "pytest", ["python3", "-c", "import pytest"]);
  const pytest = ["python3", "-m", "pytest", "-q", "-p", "no:cacheprovider"];
  const counter = join(scratch(), "runs");
  const first = (body: string) => ({ "test_a.py": `import os, state\n\ndef test_fills():\n    ${body}\n` });
  const shop = project({
    "state.py": "items = []\n",
    "test_b.py": "import state\n\ndef test_is_empty():\n    assert state.items == []\n",
    ...first("pass"),
  });
  const sha = shop.commit(first("state.items.append(1)"));
  expect(await shop.bisect(pytest)).toMatchObject({
    verdict: "commit",
    commit: { sha },
    notes: [expect.stringContaining("passes alone")],
  });
  const count = `open("${counter}", "a").write("x")\n    if os.path.getsize("${counter}") % 2: state.items.append(1)`;
  shop.commit(first(count));
  expect(await shop.bisect(pytest)).toMatchObject({ verdict: "flaky", flaky: { passes_alone: true } });
});

test("of several failures, the one that the uncommitted change brought is followed", async (context) => {
  needs(context, "vitest", ["test", "-d", join(JOB_TOOLS, "vitest")]);
  const spec = (name: string, check: string) =>
    `import { expect, test } from "vitest";\nimport { sum } from "../src/sum.mjs";\ntest("${name}", () => ${check});\n`;
  const shop = project({
    ".gitignore": "node_modules\n",
    "src/sum.mjs": sum(),
    "test/all.test.mjs": `${spec("joins text", 'expect("a").toBe("b")')}test("adds", () => expect(sum(2, 3)).toBe(5));\n`,
  });
  shop.edit(BROKEN);
  symlinkSync(JOB_TOOLS, join(shop.root, "node_modules"));
  const command = ["node_modules/.bin/vitest", "run"];
  const { stdout } = await runCli(["bisect", "--", ...command], { cwd: shop.root, env: shop.env });
  expect(stdout).toMatch(/^Your uncommitted change broke it\nFailure: adds/);
  expect(stdout).toContain("+export const sum = (a, b) => a - b;");
  expect(stdout).toContain("Also failed: joins text");
});
