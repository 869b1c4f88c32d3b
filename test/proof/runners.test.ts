import { spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { recognise } from "../../src/core/errors/recognise.ts";
import { selectFailingErrors } from "../../src/core/memory/failures.ts";
import { parseCommandLine, quoteWords } from "../../src/relay/grants/command-line.ts";
import { openRoot } from "../../src/relay/root.ts";
import { findPassedTests, narrowCommand } from "../../src/relay/runners/failed-tests.ts";
import { mayBeTestPass } from "../../src/relay/runners/may-be-pass.ts";
import { JOB_TOOLS } from "../support/jobs.ts";
import { needs } from "../support/programs.ts";
import { repository, write } from "../support/projects.ts";

const ENV = {
  PATH: [join(JOB_TOOLS, ".bin"), process.env.PATH].join(delimiter),
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => /^(?:HOME|CARGO|RUSTUP|GO|PYENV)/.test(name))),
};

/** The coupon test fails until the file `fixed` exists. Another file has a test of the same name, which passes. */
function javascript(header: string, script: string, extension = "js") {
  return {
    "package.json": JSON.stringify({ scripts: { test: script } }),
    [`test/cart.test.${extension}`]: `${header}
describe("cart", () => {
  it("adds", () => {});
  it("takes a coupon (10%)", () => { assert.equal(fs.existsSync("fixed"), true); });
  it.skip("ships", () => {});
});`,
    [`test/other.test.${extension}`]: `${header}\ndescribe("other", () => { it("takes a coupon (10%)", () => {}); });`,
  };
}
const REQUIRES = 'const assert = require("node:assert"); const fs = require("node:fs");';
const IMPORTS = 'import assert from "node:assert"; import fs from "node:fs"; import { describe, it } from "vitest";';

const python = (body: string) => `import os, unittest\nclass TestCart(unittest.TestCase):\n${body}`;
const PYTHON = {
  "tests/__init__.py": "",
  "tests/test_cart.py": python(`    def test_adds(self): pass
    def test_coupon(self): self.assertEqual(os.path.exists("fixed"), True)
    @unittest.skip("later")
    def test_ships(self): pass\n`),
  "tests/test_other.py": python("    def test_coupon(self): pass\n"),
};

const RUNNERS = [
  {
    name: "vitest",
    probe: ["node", join(JOB_TOOLS, "vitest/vitest.mjs"), "--version"],
    files: javascript(IMPORTS, "vitest run", "mjs"),
    command: "npm test",
    narrowed: "npm test -- --coverage.enabled=false '--testNamePattern=takes a coupon .10..' test/cart.test.mjs",
    whileFailing: ["vitest run --reporter=verbose | grep ✓"],
    passes: ["npm test | tail -6", "NO_COLOR=1 vitest run cart -t coupon", "vitest run --reporter=verbose | grep cart"],
    others: ["vitest run other", "vitest run -t adds", "vitest run --exclude '**/cart*'"],
  },
  {
    name: "jest",
    probe: ["node", join(JOB_TOOLS, "jest/bin/jest.js"), "--version"],
    files: javascript(REQUIRES, "jest"),
    command: "npx --no-install jest",
    narrowed: "npx --no-install jest --coverage=false '--testNamePattern=takes a coupon .10..' test/cart.test.js",
    whileFailing: ["jest --verbose | grep -E 'PASS|✓'"],
    passes: ["npm test | tail -5", "jest --colors cart -t COUPON | head -5"],
    others: ["jest other", "jest -t adds", "jest --passWithNoTests nothing", "jest --testPathIgnorePatterns cart"],
  },
  {
    name: "mocha",
    probe: ["node", join(JOB_TOOLS, "mocha/bin/mocha.js"), "--version"],
    files: javascript(REQUIRES, "mocha 'test/**/*.js'"),
    command: "npm test",
    narrowed: "npm test -- '--grep=takes a coupon .10..'",
    whileFailing: ["mocha | grep passing", "mocha | grep ✔", "mocha -R dot | head -5", "mocha --dry-run"],
    passes: ["mocha -R dot | tail -4", "mocha --color test/cart.test.js -g coupon", "mocha | head -6"],
    others: ["mocha test/other.test.js", "mocha -g adds", "mocha -g coupon -i", "mocha --ignore test/cart.test.js"],
  },
  {
    name: "node --test",
    probe: ["node", "--version"],
    files: javascript(`${REQUIRES} const { describe, it } = require("node:test");`, "node --test"),
    command: "node --test",
    narrowed: "node --test test/cart.test.js",
    whileFailing: ["node --test | grep -E '^ *ok|pass'"],
    passes: [
      "npm test | tail -8",
      "node test/cart.test.js",
      "FORCE_COLOR=1 node --test --test-reporter=spec --test-name-pattern=coupon test/cart.test.js",
    ],
    others: ["node --test test/other.test.js", "node --test --test-name-pattern=adds | tail -8"],
  },
  {
    name: "pytest",
    probe: ["python3", "-m", "pytest", "--version"],
    files: PYTHON,
    command: "python3 -m pytest -q",
    narrowed: "python3 -m pytest -q tests/test_cart.py::TestCart::test_coupon",
    whileFailing: ["python3 -m pytest -v | grep -i passed"],
    passes: [
      "python3 -m pytest -q | tail -1",
      "python3 -m pytest --color=yes -xk coupon tests",
      "python3 -m pytest -v | grep test_coupon",
    ],
    others: [
      "python3 -m pytest -v tests/test_other.py",
      "python3 -m pytest -k 'not coupon'",
      "python3 -m pytest tests/test_cart.py::TestCart::test_adds",
      "python3 -m pytest --deselect tests/test_cart.py::TestCart::test_coupon",
    ],
  },
  {
    name: "unittest",
    probe: ["python3", "--version"],
    files: PYTHON,
    command: "python3 -m unittest",
    narrowed: "python3 -m unittest tests.test_cart.TestCart.test_coupon",
    whileFailing: ["python3 -m unittest -v | grep ok"],
    passes: ["python3 -m unittest discover -s tests | tail -3", "python3 -m unittest -v tests/test_cart.py | head -2"],
    others: ["python3 -m unittest -v tests.test_other", "python3 -m unittest -k adds"],
  },
  {
    name: "go test",
    probe: ["go", "version"],
    files: {
      "go.mod": "module example.com/shop\n\ngo 1.20\n",
      "cart/cart_test.go": `package cart\nimport ("os"; "testing")\nfunc TestAdds(t *testing.T) {}
func TestCoupon(t *testing.T) {
  t.Run("ten off", func(t *testing.T) { if _, err := os.Stat("../fixed"); err != nil { t.Errorf("got 1, want 2") } })
}`,
      "other/other_test.go": 'package other\nimport "testing"\nfunc TestCoupon(t *testing.T) {}',
    },
    command: "go test ./...",
    narrowed: "go test '-run=^(TestCoupon)$' ./cart",
    whileFailing: ["go test -v ./... | grep -E 'PASS|^ok'"],
    passes: ["go test ./...", "cd cart && go test -v -run Coupon/ten"],
    others: ["go test -v ./other", "go test -run Adds ./...", "go test -run Coupon/none ./cart"],
  },
  {
    name: "cargo test",
    probe: ["cargo", "--version"],
    files: {
      "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
      "src/lib.rs": "#[test]\nfn adds() {}\n",
      "tests/cart.rs": '#[test]\nfn coupon() { assert_eq!(std::path::Path::new("fixed").exists(), true); }\n',
    },
    command: "cargo test",
    narrowed: "cargo test -- --exact coupon",
    whileFailing: ["cargo test -q | head -5", "cargo test | grep ok"],
    passes: ["cargo test", "cargo test coup", "cargo test -q --test cart"],
    others: ["cargo test adds", "cargo test --lib", "cargo test -- --skip coupon"],
  },
];

describe.for(RUNNERS)("$name", ({ probe, files, command, narrowed, whileFailing, passes, others }) => {
  test("is narrowed to its failure, and only a run of that test shows it to pass", async (context) => {
    needs(context, probe.join(" "), probe);
    const root = await openRoot(repository({ files: { ...files, ".gitignore": "node_modules\ntarget\n" } }));
    symlinkSync(JOB_TOOLS, join(root.path, "node_modules"));
    const run = (line: string) => {
      const [typed = "", ...filters] = line.split(" | ");
      const { argv, env, folder = "." } = parseCommandLine(typed);
      const script = [`${typed} 2>&1`, ...filters].join(" | ");
      const output = spawnSync("sh", ["-c", script], { cwd: root.path, env: ENV, encoding: "utf8" }).stdout;
      return { command: { argv, env, cwd: join(root.path, folder) }, output };
    };
    const first = run(command);
    const failed = { command: first.command, errors: selectFailingErrors(recognise(first.output).errors) };
    const check = async (line: string, expected: unknown[]) => {
      const later = run(line);
      expect.soft(await findPassedTests(root, failed, later), `${line}\n${later.output}`).toEqual(expected);
      if (expected.length > 0) expect.soft(mayBeTestPass(later.output), line).toBe(true);
    };

    const narrow = await narrowCommand(root, failed.command, failed.errors);
    expect(quoteWords(...(narrow?.argv ?? []))).toBe(narrowed);
    expect(recognise(run(narrowed).output).errors[0].signature).toBe(failed.errors[0].signature);

    expect(await findPassedTests(root, failed, first)).toEqual([]);
    for (const line of [...whileFailing, ...others]) await check(line, []);
    write(root.path, { fixed: "" });
    for (const line of passes) await check(line, failed.errors);
  });
});
