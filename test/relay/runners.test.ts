import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { recognise } from "../../src/core/errors/recognise.ts";
import { parseCommandLine, quoteWords } from "../../src/relay/grants/command-line.ts";
import { openRoot } from "../../src/relay/root.ts";
import { findPassedTests, narrowCommand } from "../../src/relay/runners/failed-tests.ts";
import { findTestRun } from "../../src/relay/runners/index.ts";
import { mayBeTestPass } from "../../src/relay/runners/may-be-pass.ts";
import { repository, scratch, trace, write } from "../support/projects.ts";

const manifest = (scripts: object, name = "shop") => JSON.stringify({ name, scripts });
const FILES = {
  "package.json": manifest({
    test: "vitest run",
    folder: "vitest run test",
    checked: "tsc && vitest run",
    both: "vitest run && jest",
    nested: "npm run test",
    piped: "vitest run | tee log",
    covered: "vitest run --coverage",
    counted: "nyc mocha",
    utc: "cross-env TZ=UTC vitest run",
    gated: "vitest run",
    postgated: "nyc check-coverage",
    loop: "npm run loop",
  }),
  "test/cart.test.js": 'it("coupon", () => {});',
  "test/other.test.js": 'it("other", () => {});',
  "scripts/deploy.test.js": "",
  "packages/api/package.json": manifest({ test: "vitest run" }, "@shop/api"),
  "packages/api/test/cart.test.js": 'it("coupon", () => {});',
  "tests/test_base.py": "class TestBase:\n    def test_coupon(self): pass\n",
  "tests/test_cart.py": "class TestCart(TestBase): pass\n",
};

/** A failure of this test, with this file on its stack. */
function failure(testName: string, file: string) {
  const [error] = recognise(`Error: no coupon\n    at check (${file}:1:1)`).errors;
  return { ...error, testName };
}
const COUPON = failure("cart > coupon", "test/cart.test.js");
const INHERITED = failure("TestCart.test_coupon[a b]", "tests/test_base.py");

async function project(files = {}) {
  const root = await openRoot(repository({ files: { ...FILES, ...files } }));
  const parse = (line: string) => {
    const { argv, env, folder = "." } = parseCommandLine(line);
    return { argv, env, cwd: join(root.path, folder) };
  };
  return {
    root,
    find: (line: string) => findTestRun(root, parse(line)),
    async narrow(line: string, error = COUPON) {
      const command = await narrowCommand(root, parse(line), [error]);
      return command && quoteWords(...command.argv);
    },
    async passed(earlier: string, later: string, output: string, error = COUPON) {
      const failed = { command: parse(earlier), errors: [error] };
      return (await findPassedTests(root, failed, { command: parse(later), output })).length === 1;
    },
  };
}

describe("the runner behind a command", () => {
  test.for([
    ["npm t", "vitest"],
    ["npm run -s checked", "vitest"],
    ["npm run nested", "vitest"],
    ["yarn jest", "jest"],
    ["pnpm exec mocha", "mocha"],
    ["node --experimental-vm-modules node_modules/jest/bin/jest.js", "jest"],
    ["timeout 60 uv run --frozen python -m pytest", "pytest"],
    [".venv/bin/python3.12 -m unittest", "unittest"],
    ["npm run both", undefined],
    ["npm run piped", undefined],
    ["npm run loop", undefined],
    ["npm run constructor", undefined],
    ["npm test --workspaces", undefined],
    ["npx vitest list", undefined],
    ["cat vitest", undefined],
  ])("%s is %s", async ([line, name]) => {
    expect((await (await project()).find(line))?.runner.name).toBe(name);
  });
});

describe("narrowing", () => {
  const ADDED = "--coverage.enabled=false --testNamePattern=coupon";

  test.for([
    ["npm test -- --silent=true test", `npm test -- --silent=true ${ADDED} test/cart.test.js`],
    ["pnpm test", `pnpm test ${ADDED} test/cart.test.js`],
    ["yarn vitest run", `yarn vitest run ${ADDED} test/cart.test.js`],
    ["npm test -w @shop/api", `npm test -w @shop/api -- ${ADDED} test/cart.test.js`],
    ["npm run folder", `npm run folder -- ${ADDED}`],
    ["npx mocha -g cart", "npx mocha -g cart test/cart.test.js"],
    ["npx tape 'test/*.js'", "npx tape test/cart.test.js"],
    ["npx tape test/cart.test.js", undefined],
    ["npm run checked", undefined],
    ["npm run nested", undefined],
    ["npm run covered", undefined],
    ["npm run counted", undefined],
    ["npm run gated", undefined],
    ["npx vitest run --changed", undefined],
    ["npx jest --selectProjects a b", undefined],
    ["node main.mjs", undefined],
  ])("%s becomes %s", async ([line, expected]) => {
    const files = line.includes("-w") ? {} : { "packages/api/test/cart.test.js": "" };
    expect(await (await project(files)).narrow(line)).toBe(expected);
  });

  test("an inherited test runs from the file of its class, without a coverage threshold", async () => {
    const { narrow } = await project({ "pytest.ini": "[pytest]\naddopts = --cov --cov-fail-under=90\n" });
    expect(await narrow("uv run pytest", INHERITED)).toBe(
      "uv run pytest --no-cov tests/test_cart.py::TestCart::test_coupon",
    );
  });

  test("names no file that the command would not run, or that could be read as something else", async () => {
    const { root, narrow } = await project({ "--eval.test.js": "", "test/$(id).test.js": "" });
    const outside = join(write(scratch(), { "a.test.js": "" }), "a.test.js");
    symlinkSync(outside, join(root.path, "test/link.test.js"));
    for (const file of [outside, "test/link.test.js", "--eval.test.js", "test/$(id).test.js", "test/gone.test.js"]) {
      const error = { ...COUPON, testName: "unknown", frames: [{ ...COUPON.frames[0], file }] };
      expect(await narrow("node --test", error), file).toBeUndefined();
    }
    expect(await narrow("node --test test", failure("unknown", "scripts/deploy.test.js"))).toBeUndefined();
    expect(await narrow("pytest --ignore tests", INHERITED)).toBeUndefined();
    expect(
      await narrow("python -m unittest tests.test_cart", failure("os.abort", "tests/test_cart.py")),
    ).toBeUndefined();
  });

  test("a crash with no test's name is narrowed to the test file on its stack", async () => {
    const { narrow } = await project({ "test/parse.js": "" });
    expect(await narrow("tape 'test/*.js'", failure("", "test/parse.js"))).toBe("tape test/parse.js");
    expect(await narrow("npm test", failure("", "src/cart.js"))).toBeUndefined();
  });

  test("a name is only ever a pattern's letters", async () => {
    const { narrow } = await project();
    const error = failure("--require=x $(id) `id` a|.*\n\\", "test/cart.test.js");
    expect(await narrow("mocha test/cart.test.js", error)).toBe(
      "mocha test/cart.test.js '--grep=..require.x ..id. .id. a.....'",
    );
    expect(await narrow("go test", error)).toBeUndefined();
    expect(await narrow("cargo test", error)).toBeUndefined();
  });

  test("a narrowed run keeps within the tests that were chosen", async () => {
    const { narrow } = await project();
    expect(await narrow("pytest tests/test_cart.py::TestCart::test_adds", INHERITED)).toBeUndefined();
    expect(await narrow("cargo test adds", failure("tests::coupon", "src/lib.rs"))).toBeUndefined();
  });
});

describe("a later pass", () => {
  const SUMMARY = " Test Files  2 passed (2)\n      Tests  3 passed | 1 skipped (4)\n";

  test.for([
    ["npm test", "npx vitest run test/cart.test.js -t coupon", true],
    ["npx vitest run test/cart.test.js -t coupon", "npm test", true],
    ["npm run checked", "CI=1 npm run nested", true],
    ["npm test", "npm test -w packages/api", false],
    ["npm test", "pnpm --filter @shop/api test", false],
    ["npm test", "cd packages/api && npm test", false],
    ["npm test", "npm test -- --changed", false],
    ["npm test -- --shard=1/2", "npm test -- --shard=1/2", false],
    ["npm test", "npm test -- -u", false],
    ["npm test", "npm test -- --project web", false],
    ["npm test", "npm test -- test/cart.test.js:9", false],
    ["npm test", "npm test -- --testTimeout 90000", false],
    ["npm run utc", "npm test", false],
    ["npm test", "npx jest", false],
    ["npm test", "cat old.log", false],
  ])("after %s failed, a summary from %s: %s", async ([earlier, later, expected]) => {
    expect(await (await project()).passed(earlier, later, SUMMARY)).toBe(expected);
  });

  test.for([
    ["its file was skipped", ` ↓ test/cart.test.js (1 test | 1 skipped)\n${SUMMARY}`],
    ["it was skipped", ` ↓ test/cart.test.js > cart > coupon\n${SUMMARY}`],
    ["something was thrown outside a test", `${SUMMARY}     Errors  1 error\n`],
    ["the count of files is cut off", "      Tests  3 passed (3)\n"],
    ["only another file is shown", " ✓ test/other.test.js (1 test) 2ms\n"],
    ["its file has a skip, and no summary follows", " ✓ test/cart.test.js (2 tests | 1 skipped) 2ms\n"],
    ["nothing ran", "No test files found, exiting with code 0\n"],
  ])("is not shown when %s", async ([, output]) => {
    expect(await (await project()).passed("npm test", "npm test", output)).toBe(false);
  });

  test("is shown by its file's line while another file fails", async () => {
    const output = " ✓ test/cart.test.js (2 tests) 2ms\n FAIL  test/other.test.js > other\n";
    expect(await (await project()).passed("npm test", "npm test", output)).toBe(true);
  });

  test("is shown by tape's summary, unless the test was skipped", async () => {
    const { passed } = await project({ "test/parse.js": 'require("tape")("parses", () => {});' });
    const error = failure("parses", "test/parse.js");
    const summary = "1..198\n# tests 198\n# pass  198\n# skip  2\n\n# ok\n";
    expect(await passed("tape 'test/*.js'", "node test/parse.js", summary, error)).toBe(true);
    expect(await passed("tape 'test/*.js'", "tape test/other.test.js", summary, error)).toBe(false);
    expect(await passed("tape 'test/*.js'", "tape test/parse.js", `# SKIP parses\n${summary}`, error)).toBe(false);
  });

  test("of an inherited test is not shown by the file on its stack", async () => {
    const { passed } = await project();
    expect(await passed("pytest", "pytest tests/test_base.py", "1 passed in 0.01s", INHERITED)).toBe(false);
    expect(await passed("pytest", "pytest tests/test_cart.py", "1 passed in 0.01s", INHERITED)).toBe(true);
  });

  test.for([
    ["pyproject.toml", '[tool.pytest.ini_options]\ntestpaths = [\n  "unit",\n]', "pytest tests"],
    ["pyproject.toml", `[tool.pytest.ini_options]\naddopts = "-ra -m 'not slow'"`, "pytest -m slow"],
    ["pyproject.toml", '[tool.pytest.ini_options]\naddopts = ["--ignore", "tests/"]', "pytest tests/test_cart.py"],
    ["setup.cfg", "[tool:pytest]\naddopts =\n  -q\n  --ignore-glob=*cart.py", "pytest tests/test_cart.py"],
    ["pytest.ini", "[pytest]\nnorecursedirs = .* tests", "pytest tests/test_cart.py"],
    ["tests/conftest.py", 'collect_ignore = ["test_cart.py"]', "pytest tests/test_cart.py"],
  ])("is not shown by a run that %s keeps from it: %j", async ([file, text, earlier]) => {
    const { passed } = await project({ [file]: text });
    expect(await passed(earlier, "pytest", "1 passed in 0.01s", INHERITED)).toBe(false);
    expect(await passed(earlier, `${earlier} -v`, "1 passed in 0.01s", INHERITED)).toBe(true);
  });

  test("says nothing of an error that is no test's", async () => {
    expect(await (await project()).passed("npm test", "npm test", SUMMARY, recognise(trace()).errors[0])).toBe(false);
  });

  test("is not looked for in ordinary output", () => {
    expect(mayBeTestPass("On branch main\nnothing to commit\npassword: ok\n")).toBe(false);
  });
});
