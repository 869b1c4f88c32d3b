import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { needsJobTools } from "../debugger/support.ts";
import { JOB_TOOLS } from "../support/jobs.ts";
import { needs } from "../support/programs.ts";
import { git } from "../support/projects.ts";
import { callsOf, cases, PYTHON, project, trace, URLS, URLS_IN_PYTHON } from "./support.ts";

const COMMON_JS = { "src/urls.js": `${URLS}module.exports = { withBase };\n` };
const MODULE = { "src/urls.mjs": `${URLS}export { withBase };\n` };
const TYPED = {
  "src/urls.ts": `${URLS.replace(/\b(text|base|path)(?=[,)].*\{$)/gm, "$1: string").replace("startsWith(prefix: string)", "startsWith(prefix)")}export { withBase };\n`,
};
const REQUIRE = 'const assert = require("node:assert");\nconst { withBase } = require("../src/urls.js");\n';
const imports = (file: string) => `import assert from "node:assert";\nimport { withBase } from "../src/${file}";\n`;
const ASSERTS = cases((actual, expected) => `assert.strictEqual(${actual}, ${expected})`);
const EXPECTS = cases((actual, expected) => `expect(${actual}).toBe(${expected})`);
const script = (test: string) => ({ "package.json": JSON.stringify({ scripts: { test } }) });

test.for([
  [
    "node --test",
    "node --test test/a.test.js",
    { ...COMMON_JS, "test/a.test.js": `${REQUIRE}const { test } = require("node:test");\n${ASSERTS}` },
  ],
  [
    "node --test with ES modules",
    "node --test test/a.test.mjs",
    { ...MODULE, "test/a.test.mjs": `${imports("urls.mjs")}import { test } from "node:test";\n${ASSERTS}` },
  ],
  [
    "tsx",
    "npx tsx --test test/a.test.ts",
    { ...TYPED, "test/a.test.ts": `${imports("urls.ts")}import { test } from "node:test";\n${ASSERTS}` },
  ],
  [
    "tsx with ES modules",
    "node --import tsx --test test/a.test.ts",
    {
      ...TYPED,
      "package.json": '{"type":"module"}',
      "test/a.test.ts": `${imports("urls.ts")}import { test } from "node:test";\n${ASSERTS}`,
    },
  ],
  [
    "mocha behind npm",
    "npm test",
    { ...COMMON_JS, ...script("mocha --check-leaks"), "test/a.test.js": `${REQUIRE}const test = it;\n${ASSERTS}` },
  ],
  [
    "mocha with ES modules",
    "npx mocha",
    { ...MODULE, "test/a.test.mjs": `${imports("urls.mjs")}const test = it;\n${ASSERTS}` },
  ],
  [
    "tape",
    "npx tape test/a.test.js",
    {
      ...COMMON_JS,
      "test/a.test.js": `${REQUIRE}const test = require("tape");\n${cases((actual, expected) => `t.equal(${actual}, ${expected}); t.end()`, "t")}`,
    },
  ],
  [
    "jest, from a script that sets NODE_OPTIONS",
    "npm test",
    { ...COMMON_JS, ...script("NODE_OPTIONS=--no-warnings jest"), "test/a.test.js": `${REQUIRE}\n${EXPECTS}` },
  ],
  [
    "vitest behind pnpm",
    "node_modules/.bin/pnpm test",
    {
      ...TYPED,
      ...script("vitest run"),
      "test/a.test.ts": `${imports("urls.ts")}import { expect, test } from "vitest";\n${EXPECTS}`,
    },
  ],
] as const)("%s", async ([, command, files], context) => {
  needsJobTools(context);
  const root = project(files);
  const [source, tests] = ["src/", "test/"].map((folder) => Object.keys(files).find((path) => path.startsWith(folder)));
  const answer = await trace(root, command);

  expect(answer.failure).toMatchObject({ test: "a longer word", file: tests, line: 8, actual: "'/admin-dashboard'" });
  expect(callsOf(answer)).toEqual([
    "withBase('/admin-dashboard', '/admin') → '/admin-dashboard'",
    "trimSlash('/admin') → '/admin'",
  ]);
  expect(answer.suspects[0]).toMatchObject({
    file: source,
    line: 11,
    function: "withBase",
    why: expect.stringMatching(/condition is true: never in the 2 passing tests/),
    values: { path: "'/admin-dashboard'", prefix: "'/admin'" },
  });
  expect(git(root, "status", "--porcelain")).toBe("");
});

test("code that tsc built is shown as its source", async (context) => {
  needsJobTools(context);
  const root = project({
    ...TYPED,
    "test/a.test.js": `${REQUIRE.replace("src/", "dist/")}const { test } = require("node:test");\n${ASSERTS}`,
  });
  execFileSync(join(JOB_TOOLS, ".bin/tsc"), ["--sourceMap", "--noCheck", "--outDir", "dist", "src/urls.ts"], {
    cwd: root,
  });
  const { suspects } = await trace(root, "node --test test/a.test.js");
  expect(suspects[0]).toMatchObject({ file: "src/urls.ts", line: 11, function: "withBase" });
});

const PYTHON_TESTS = `import unittest
from urls import with_base


class Urls(unittest.TestCase):
    def test_adds_the_prefix(self):
        assert with_base("/users", "/admin") == "/admin/users"

    def test_a_longer_word(self):
        assert with_base("/admin-dashboard", "/admin") == "/admin/admin-dashboard"
`;

test.for([
  ["pytest", "Urls::test_a_longer_word"],
  ["unittest", "Urls.test_a_longer_word"],
])("%s", async ([runner, name], context) => {
  needs(context, "pytest", [PYTHON, "-c", "import pytest"]);
  const root = project({ "urls.py": URLS_IN_PYTHON, "test_urls.py": PYTHON_TESTS });
  const answer = await trace(root, `${PYTHON} -m ${runner}`);

  expect(answer.failure).toMatchObject({ test: name, file: "test_urls.py", line: 10 });
  expect(callsOf(answer)).toEqual([
    "with_base('/admin-dashboard', '/admin') → '/admin-dashboard'",
    "trim_slash('/admin') → '/admin'",
  ]);
  expect(answer.suspects[0]).toMatchObject({
    file: "urls.py",
    line: 12,
    function: "with_base",
    values: { path: "'/admin-dashboard'" },
  });
});
