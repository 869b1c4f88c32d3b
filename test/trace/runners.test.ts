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
    why: expect.stringMatching(/condition is true\. That never happens in its 2 passing tests/),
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

test("what another test file runs at the same time is left out", async (context) => {
  needsJobTools(context);
  const wait = (name: string) =>
    `while (!require("node:fs").existsSync("${name}")) await new Promise((go) => setTimeout(go, 20));`;
  const mark = (name: string) => `require("node:fs").writeFileSync("${name}", "");`;
  const head = `${REQUIRE}const { test } = require("node:test");\n`;
  const root = project({
    ...COMMON_JS,
    "test/a.test.js": `${head}test("fails", async () => {\n${mark("started")}\n${wait("done")}\nassert.equal(withBase("/a", "/b"), "");\n});`,
    "test/b.test.js": `${head}(async () => {\n${wait("started")}\nwithBase("/other", "/file");\nsetTimeout(() => test("passes", () => { ${mark("done")} }), 200);\n})();`,
  });
  const answer = await trace(root, "node --test --test-concurrency=2 test/a.test.js test/b.test.js");
  expect(callsOf(answer).filter((call) => call.startsWith("withBase"))).toEqual(["withBase('/a', '/b') → '/b/a'"]);
});

test("a test file that does not load has suspects only if the project's code threw", async (context) => {
  needsJobTools(context);
  const root = project({
    ...COMMON_JS,
    "package.json": "{}",
    "test/missing.test.js": `${REQUIRE}withBase("/a", "/b");\nrequire("no-such-package");\n`,
    "test/throws.test.js": `${REQUIRE}withBase(undefined, "/b");\n`,
  });
  expect(await trace(root, "npx jest missing")).toMatchObject({
    suspects: [],
    output: expect.stringContaining("no-such-package"),
  });
  expect((await trace(root, "npx jest throws")).suspects[0]).toMatchObject({ function: "withBase", line: 11 });
});

test("an error while pytest collects is traced", async (context) => {
  needs(context, "pytest", [PYTHON, "-c", "import pytest"]);
  const root = project({
    "urls.py": URLS_IN_PYTHON,
    "test_urls.py": 'import urls\n\nHOME = urls.with_base(None, "/b")\n',
  });
  expect((await trace(root, `${PYTHON} -m pytest`)).suspects[0]).toMatchObject({ function: "with_base", line: 11 });
});
