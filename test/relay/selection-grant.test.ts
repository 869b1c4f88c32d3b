import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { Grants } from "../../src/relay/grants/grants.ts";
import { openRoot } from "../../src/relay/root.ts";
import { repository, scratch, write } from "../support/projects.ts";

const SCRIPTS = {
  test: "vitest run",
  "test:mocha": "mocha --require setup.js",
  "test:unit": "mocha test/unit",
  "test:py": "pytest",
  checked: "tsc && jest",
  covered: "nyc mocha",
  nested: "npm run test",
  shipping: "jest && node scripts/deploy.js",
  piped: "jest | tee log",
  deploy: "node scripts/deploy.js",
  install: "jest",
  "": "jest",
};
const CART =
  "import os, unittest\nclass TestCart(unittest.TestCase): pass\nclass Wiper(object): pass\ndef wipe(): pass\n";
const EMPTY_FILES = `test/cart.js test/unit/tax.js test/fixtures/wipe.js test/data.json test/{a,b}.js src/cart.js
  src/cart.test.js scripts/deploy.js scripts/deploy-test.js scripts/deploy.py scripts/deploy/test_it.py
  tests/conftest.py tests/unit/test_tax.py tests/test_notes.txt antigravity/test_it.py api/test/api.js go.mod
  cart/cart_test.go tax/tax_test.go cmd/deploy/main.go api/test/fixtures/wipe.js api/live.test.js`;

async function permitter() {
  const outside = write(scratch(), { "other.test.js": "", "config.json": "{}" });
  const path = repository({
    files: {
      ...Object.fromEntries(EMPTY_FILES.split(/\s+/).map((file) => [file, ""])),
      ".gitignore": "dist\n",
      "package.json": JSON.stringify({ scripts: SCRIPTS }),
      "api/package.json": JSON.stringify({ name: "api", scripts: { test: "mocha" } }),
      "tests/test_cart.py": CART,
      "marked/pytest.ini": "[pytest]\naddopts = -m 'not live'\n",
      "imported/pytest.ini": "[pytest]\naddopts = --pyargs\n",
    },
  });
  write(path, { "test/new.js": "", "dist/built.test.js": "", "node_modules/dep/test/run.js": "" });
  symlinkSync(join(path, "scripts/deploy.js"), join(path, "test/link.js"));
  symlinkSync(outside, join(path, "test/outside"));
  vi.stubEnv("DEJABUG_CONFIG_PATH", join(outside, "config.json"));
  const root = await openRoot(path);
  /** The refusal, or "admitted". A command that starts with + is added to the grant. */
  return async (grant: string, asked: string) => {
    const grants = await Grants.from(root, { allowRun: [grant] });
    const command = asked.replace(/^\+/, () => `${grant} `).replace("ROOT", root.path);
    return grants.permit({ command }).then(
      () => "admitted",
      ({ message }) => message,
    );
  };
}

const ADMITTED = {
  "npx vitest run": ["+cart -t 'adds a coupon$'", "+src/cart.test.js --reporter=verbose", "+--reporter dot --bail 1"],
  "npx --no vitest run": ["+-t adds"],
  "npx vitest run test/": ["npx vitest run test/unit", "npx vitest run test/cart.js"],
  "npx jest ./test": ["npx jest test/unit/tax.js"],
  "npx mocha --recursive --ignore test/cart.js test": ["+./test/unit"],
  "GOFLAGS=-mod=mod go test ./...": ["+-run TestA"],
  "npx vitest": ["+run -t adds cart"],
  "npx jest": ["+src/cart.test.js -t 'a \\(b\\)$|c' --verbose -i", "+--testPathPatterns=cart --reporters=default"],
  "npx jest --setupFiles setup.js": ["+-t adds cart", "+--noStackTrace cart"],
  "npx mocha": ["+test/cart.js test/new.js -g adds -R dot", "+./test/unit/", "+ROOT/src/cart.test.js --grep=a -i"],
  "node --test": ["+--test-name-pattern adds --test-reporter=tap test/cart.js", "+test/"],
  "node --test test/cart.js": ["node --test --test-name-pattern=adds test/cart.js"],
  "npx tape": ["+test/cart.js"],
  "npx tape test/*.js": ["npx tape test/cart.js"],
  "python3 -m pytest": ["+-xvs 'tests/test_cart.py::TestCart::test_a[1-b]' --tb=short", "+-qk 'a and not b' -rA tests"],
  "uv run pytest -q tests": ["uv run pytest -q tests/unit/test_tax.py", "+-k tax"],
  "pytest *": ["pytest -q tests/test_cart.py", "pytest scripts/deploy.py"],
  "cd marked && pytest": ["+-k cart"],
  "python -m unittest": ["+-v tests.test_cart.TestCart.test_a", "+tests/unit/test_tax.py", "+-k cart"],
  "python -m unittest discover -s tests": ["+-v -k cart"],
  "go test ./...": ["go test -v -run '^TestA$' -count=1 ./cart", "+-run=TestA", "go test ./tax/..."],
  "cargo test": ["+cart::adds -- --exact --nocapture"],
  "npm test": ["+-- -t adds cart", "+cart", "+cart -- -t adds"],
  "npm test -w api": ["+-- test/api.js"],
  "npm run checked": ["+-- -t adds"],
  "npm run covered": ["+-- test/cart.js"],
  "npm run nested": ["+-- cart", "+-- -- -t adds"],
  "pnpm test": ["+-t adds"],
  "pnpm exec jest": ["+-t adds"],
  "yarn test:mocha": ["+test/cart.js -g adds"],
  "CI=1 npm test": ["+-- cart"],
};

const UNLISTED = "is not known to only choose tests";
const NO_TEST_FILE = "does not look like a test file";
const NOT_OWN = "none of the project's own files";
const NO_TEST = "names no test";
const NOT_GRANTED = "not among the tests that the grant runs";
const OTHER_COMMAND = "may not run that. It can read";

const REFUSED: Record<string, [grant: string, why: string, ...asked: string[]][]> = {
  "options that load code or settings, or write files": [
    ["npx vitest run", UNLISTED, "+--config a.js", "+--root=/", "+-u", "+--outputFile=a", "+--reporter.0=./a.js"],
    ["npx jest", UNLISTED, "+--setupFiles a.js", "+--env=./a.js", "+--json --outputFile=a", "+--filter a.js"],
    ["npx mocha", UNLISTED, "+-r a.js", "+--file a.js", "+-O output=a", "+--import=a.js", "+-- test/cart.js"],
    ["node --test", UNLISTED, "+--import=./a.js", "+-e 1", "+--env-file=a"],
    ["npx tape", UNLISTED, "+-r a.js test/cart.js"],
    ["pytest", UNLISTED, "+-p a", "+-qpa", "+-c a.ini", "+--pyargs a", "+-W error::a.B", "+--basetemp=src", "+--verb"],
    ["python -m unittest discover", UNLISTED, "+-p '*.py'", "+-s scripts"],
    ["go test", UNLISTED, "+-exec=sh", "+--toolexec sh"],
    ["cargo test", UNLISTED, "+--config a", "+-- --logfile a", "+-p serde"],
  ],
  "reporters that are not built in": [
    ["npx vitest run", "is none of", "+--reporter=./a.js", "+--reporter html"],
    ["npx jest", "is none of", "+--reporters=./a.js"],
    ["npx jest", "--reporters could take", "+--reporters=default ./scripts/deploy.js", "+--reporters default a b"],
    ["npx mocha", "is none of", "+-R scripts/deploy.js"],
    ["node --test", "is none of", "+--test-reporter=./a.js", "+--test-reporter-destination=src/cart.js"],
  ],
  "spellings that a runner reads in another way": [
    ["npx jest", "another way", "+-tu", "+-it a", "+-"],
    ["pytest", "another way", "+-k= scripts/deploy.py"],
    ["pytest", "read as an option", "+@args.txt", "+-k @args.txt", "+-k -pa", "+-k=-pa"],
    ["npx mocha", "read as an option", `+-g "'--require=a'"`],
    ["npx mocha", "takes no value", "+--bail=a"],
    ["npx mocha", "needs a value", "+-g"],
    ["CI=1 npx jest", NO_TEST, "+--ci false"],
    ["npx jest --updateSnapshot false", OTHER_COMMAND, "npx jest --updateSnapshot -i false"],
    ["pytest", "is no value of --maxfail", "+--maxfail scripts"],
    ["pnpm test", "a shell would act on", "+-t '$(id)'", "+'`id`'", `+-t 'a"b'`, "+-t 'a\\'", "+-t %HOME%"],
    ["pnpm test:py", "every package", "+-rs"],
  ],
  "files that are not the project's tests": [
    ["npx mocha", NO_TEST_FILE, "+scripts/deploy.js", "+scripts/deploy-test.js", "+test/fixtures/wipe.js"],
    ["npx tape", NO_TEST_FILE, "+test/link.js", "+test/data.json"],
    [
      "node --test",
      NOT_OWN,
      "+test/cart.js node_modules/dep/test/run.js",
      "+dist/built.test.js",
      "+test/outside/other.test.js",
    ],
    ["npx mocha", NOT_OWN, "+inspect", "+scripts/deploy-test", "+/etc/passwd", "+.env"],
    ["npx tape", "is a pattern", "+'**/*.js'", "+'test/{a,b}.js'", "+test/outside/../cart.js", "+file:///a.test.js"],
    ["npx mocha", "not a folder of tests", "+scripts", "+.", "+src", "+test/fixtures"],
    ["pytest", NO_TEST_FILE, "+scripts/deploy.py::test_a", "+tests/conftest.py", "+tests/test_notes.txt"],
    ["npx vitest", NO_TEST, "+-t a init", "+--run bench"],
    ["go test", NO_TEST, "+net/http"],
    ["go test", "not a folder of tests", "+./cmd/deploy"],
  ],
  "names that unittest would import or call": [
    ["python -m unittest", NO_TEST, "+antigravity", "+antigravity.test_it", "+scripts.deploy.test_it", "+discover"],
    ["python -m unittest", NO_TEST, "+tests.test_cart.os.abort", "+tests.test_cart.wipe", "+tests.test_cart.Wiper"],
    ["python -m unittest", NO_TEST, "+tests.test_cart.TestCart.run", "+tests.test_cart.TestCart.test_a.__call__"],
    ["python -m unittest discover", NO_TEST, "+tests/test_cart.py", "+. '*.py'"],
  ],
  "tests that the grant leaves out": [
    ["npm run test:unit", NOT_GRANTED, "+-- test/cart.js"],
    ["npx mocha --new-flag test/unit", NOT_GRANTED, "+test/cart.js"],
    ["npx vitest run test/unit", NOT_GRANTED, "+src/cart.test.js"],
    ["npx jest test/unit", NOT_GRANTED, "+--testPathPatterns=src/cart.test.js"],
    ["pytest tests/unit", NOT_GRANTED, "pytest tests", "+tests/test_cart.py"],
    ["pytest tests/test_cart.py::TestCart", NOT_GRANTED, "pytest tests/test_cart.py"],
    ["pytest --ignore=tests/unit", NOT_GRANTED, "+tests/unit/test_tax.py"],
    ["go test ./cart", NOT_GRANTED, "go test ./..."],
    ["pytest tests/unit", "leaving out tests/unit", "pytest -q", "pytest -k tests/unit"],
    ["pytest -m 'not live'", "own filter", "+-m live"],
    ["cd marked && pytest", "own filter", "+-m live"],
    ["npx mocha -g fast", "own filter", "+--invert", "+-f slow"],
    ["npx jest --test-name-pattern fast", "own filter", "+-t 'x|live'"],
    ["npx vitest run --test-name-pattern fast", "own filter", "+-t 'x|live'"],
    ["npx jest --test-path-pattern fast", "how they are read", "+-i live"],
    ["cargo test -- --skip live", "own filter", "+--exact"],
    [`PYTEST_ADDOPTS="-m 'not live'" pytest`, "own filter", "+-m live"],
    ["GOFLAGS=-run=Fast go test", "own filter", "+-run ."],
    ["MOCHA_OPTIONS='-g fast' npm run test:mocha", "own filter", "+-- -g live"],
    ["npx mocha --ignore test/cart.js", NOT_GRANTED, "+./test/cart.js", "+ROOT/test/cart.js"],
    ["npx jest ./test", NOT_GRANTED, "+src/cart.test.js"],
    ["cd api && npx vitest run test/api.js", NOT_GRANTED, "+test"],
    ["cd api && npx jest test/", NOT_GRANTED, "+test"],
    ["cd api && node --test test/api.js", NOT_GRANTED, "+test"],
  ],
  "a line number, with which vitest runs a test that is marked as skipped": [
    ["npx vitest run", NO_TEST, "+src/cart.test.js:12"],
  ],
  "words that the grant's own would give another meaning": [
    ["npx jest --setupFiles setup.js", "--setupFiles could take", "+scripts/deploy.js"],
    ["pytest --debug", "--debug could take", "+tests/test_cart.py"],
    ["npx mocha --require", "as its value", "+-g scripts/deploy.js"],
    ["pytest -- tests", "how they are read", "+-k scripts/deploy.py"],
    ["cd imported && pytest", "how they are read", "+-q"],
    ["node --test", "take for a file", "+test/cart.js --test-name-pattern scripts/deploy.js"],
    ["node scripts/deploy.js --test", "take for a file", "+test/cart.js"],
    ["node --new-flag scripts/deploy.js --test", "take for a file", "+test/cart.js"],
  ],
  "words that would not reach the runner": [
    ["npm test", "only after `--`", "+-t adds", "+--script-shell=./a.sh", "+--prefix api", "+-w api -- test/api.js"],
    ["npm run nested", "would not reach", "+-- --script-shell=./a.sh", "+-- -w api"],
    ["npx vitest", "would not reach", "+init browser"],
    ["npm run shipping", OTHER_COMMAND, "+-- cart"],
    ["npm run piped", OTHER_COMMAND, "+-- cart"],
    ["npm run deploy", OTHER_COMMAND, "+-- test/cart.js"],
    ["npx --no mocha", OTHER_COMMAND, "+--grep scripts/deploy.js"],
    ["yarn exec jest", OTHER_COMMAND, "+cart"],
    ["npx jest", OTHER_COMMAND, "npx -p other jest", "cd api && npx jest cart", "A=1 npx jest cart"],
  ],
  "a script that the repository names after a package manager's own command": [
    ["pnpm install", OTHER_COMMAND, "+left-pad"],
    ["yarn", OTHER_COMMAND, "+cart"],
    ["npm run", OTHER_COMMAND, "+deploy"],
  ],
};

test("a grant for a test runner admits a choice of tests and of a reporter", async () => {
  const judge = await permitter();
  for (const [grant, commands] of Object.entries(ADMITTED)) {
    for (const asked of commands) expect.soft(await judge(grant, asked), `${grant}: ${asked}`).toBe("admitted");
  }
});

test.each(Object.entries(REFUSED))("it does not admit %s", async (_, cases) => {
  const judge = await permitter();
  for (const [grant, why, ...commands] of cases) {
    for (const asked of commands) expect.soft(await judge(grant, asked), `${grant}: ${asked}`).toContain(why);
  }
});

test("a refusal names the word, what the runner is allowed, and the grant that would allow the rest", async () => {
  const judge = await permitter();
  expect(await judge("node --test", "+--import=./a.js")).toMatch(
    /The grant `node --test` does not admit --import, which .* these options: --test-name-pattern .* `dejabug allow 'node --test --import=.\/a.js'`/,
  );
});
