import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { recognise } from "../../../src/core/errors/recognise.ts";
import { isWeak } from "../../../src/core/errors/signature/sign.ts";

const CAUSE = "TypeError: Cannot read properties of undefined (reading 'id')";
const FAILURE = `${CAUSE}\n    at total (/build/shop/src/cart.js:4:18)\n`;
const TOLERATED = "Error: connect ECONNREFUSED 127.0.0.1:5432\n    at wait (/build/shop/scripts/wait.js:9:3)\n";
const SCRIPT = 'npm test || { echo "Error: the tests broke"; exit 1; }';
const AFTERWARDS = "Error: no coverage report was found\n    at upload (/build/shop/scripts/upload.js:2:9)\n";

const travis = (command: string, output: string, code: number) =>
  `travis_time:start:0a\r\x1b[0K$ ${command}\n${output}travis_time:end:0a:start=1,finish=2,duration=1\r\x1b[0K\x1b[31;1mThe command "${command}" exited with ${code}.\x1b[0m\n\n`;
const actions = (command: string, output: string) =>
  `##[group]Run ${command}\n${command}\nshell: /usr/bin/bash -e {0}\n##[endgroup]\n${output}`;
const stamped = (log: string) => log.replace(/^(?=.)/gm, "2027-01-01T10:00:00.1234567Z ");
const primary = (text: string) => recognise(text).errors[0];

const LOGS = {
  "GitHub Actions": stamped(
    `Current runner version: '2.330.0'\n${actions("./wait.sh", TOLERATED)}${actions(SCRIPT, FAILURE)}##[error]Process completed with exit code 1.\nPost job cleanup.\n${AFTERWARDS}`,
  ),
  Travis: `${travis("./wait.sh", TOLERATED, 0)}${travis(SCRIPT, FAILURE, 1)}travis_fold:start:after_script\n${AFTERWARDS}`,
  GitLab: `Running with gitlab-runner 17.0.0\n$ ./wait.sh\n${TOLERATED}$ ${SCRIPT}\n${FAILURE}Running after_script\n$ ./upload.sh\n${AFTERWARDS}ERROR: Job failed: exit code 1\n`,
  Jenkins: `[Pipeline] sh\n${TOLERATED}[Pipeline] sh\n${FAILURE}[Pipeline] { (Declarative: Post Actions)\n${AFTERWARDS}ERROR: script returned exit code 1\n`,
  BuildKit: `#5 [2/3] RUN ./wait.sh\n${TOLERATED.replace(/^(?=.)/gm, "#5 0.31 ")}#5 DONE 0.4s\n#6 [3/3] RUN npm test\n${FAILURE.replace(/^(?=.)/gm, "#6 1.20 ")}#6 ERROR: process "/bin/sh -c npm test" did not complete successfully: exit code: 1\n`,
};

describe.each(Object.entries(LOGS))("in a log of %s", (_name, log) => {
  test("the failed step's error is chosen, signed as it is alone, and stored without the rest", () => {
    const { errors, redacted } = recognise(log);
    expect(errors.filter(({ isFailure }) => isFailure).map(({ headline }) => headline)).toEqual([CAUSE]);
    expect(errors[0].signature).toBe(primary(FAILURE).signature);
    expect(primary(redacted).signature).toBe(errors[0].signature);
    expect(errors[0].excerpt).not.toContain("no coverage report");
  });
});

test("of several steps that failed, one with a failed test leads, and the others are failures too", () => {
  const lint = "app/cart.py:3:1: E305 expected 2 blank lines after class or function definition, found 1\n";
  const tests = "--- FAIL: TestTotal (0.00s)\n    cart_test.go:12: got 3, want 4\nFAIL\tshop/cart\t0.01s\n";
  const { errors } = recognise(travis("flake8", lint, 1) + travis("go test", tests, 1));
  expect(errors.map(({ testName, isFailure }) => [testName, isFailure])).toEqual([
    ["TestTotal", true],
    [undefined, true],
  ]);
});

test("a program that printed beside the build does not take the end of the log from it", () => {
  const server = "[main] INFO ready\n".repeat(4);
  const worker = `${"[worker-1] INFO polling\n".repeat(4)}[worker-1] ERROR: unknown account\n`;
  const build = `${server}${"[INFO] Building shop\n".repeat(80)}src/Cart.java:[7,9] error: cannot find symbol\n`;
  expect(primary(travis("mvn verify", server + worker + build, 1)).headline).toContain("cannot find symbol");
});

const steps = readFileSync("test/fixtures/logs/failed-steps.txt", "utf8").split(/^@@@ /m).slice(1);
test.each(steps.map((step) => /^(.*) ~ (.*)\n([\s\S]*)/.exec(step).slice(1)))("%s", (_name, pattern, output) => {
  const { signature, testName, headline, message, locations } = primary(travis("./ci.sh", output, 1));
  expect([testName, headline, message, locations[0]?.file].join(" ")).toMatch(new RegExp(pattern));
  expect(isWeak(signature)).toBe(false);
});

test.each([
  "Test Suites: 1 failed, 3 passed, 4 total\nTests:       1 failed, 20 passed, 21 total\nTime:        1.2 s",
  "./build/app\nmake: *** [Makefile:12: test] Segmentation fault (core dumped)",
  "./check.sh\nmake: *** [Makefile:4: check] Error 1",
  "error during build:\nError: Transform failed with 1 error",
  "FAILURE: Build failed with an exception.\n\nBUILD FAILED in 12s",
  'ERROR: failed to solve: process "/bin/sh -c npm test" did not complete successfully: exit code: 1',
  "Current runner version: '2.330.0'\nOperating System\nUbuntu",
  "npm ERR! errno 1\nnpm ERR! shop@1.0.0 test: `tsd`\nnpm ERR! Exit status 1\nnpm ERR! Failed at the shop@1.0.0 test script.",
  "ERROR: ct failed while processing /build/shop: rebar_abort",
  "PASS: test_cart\nFAIL: test_wallet\n# FAIL:  1\nmake[3]: *** [test-suite.log] Error 1",
  "//a:cart_test      FAILED in 1.2s\n  /build/testlogs/a/cart_test/test.log\n",
])("a text that would not tell two bugs apart is weak, and says what to send: %j", (text) => {
  const { signature, weakness } = primary(text);
  expect(isWeak(signature)).toBe(true);
  expect(weakness).toContain("Send");
});

test("Maven's note that the tests' JVM ended loses to what that JVM said, and is weak alone", () => {
  const note =
    "[ERROR] Failed to execute goal org.apache.maven.plugins:maven-surefire-plugin:3.2.5:test (default-test) on project shop: The forked VM terminated without properly saying goodbye. VM crash or System.exit called?\n";
  const said = "Error: Could not find or load main class agent.Main\n";
  expect(primary(said + note).signature).toBe(primary(said).signature);
  expect(isWeak(primary(note).signature)).toBe(true);
});

test("a frame behind a build tool's tag is not an error", () => {
  const log = "[error] Schema mismatch in table orders\n[error] \tat shop.Check$.report(Check.scala:83)\n";
  expect(recognise(log).errors.map(({ headline }) => headline)).toEqual([expect.stringContaining("Schema mismatch")]);
});

test("Surefire's list of failed tests outranks a logged error that ends in FAILED, and gives each reason", () => {
  const log = `Expected the pool to be up, but it has FAILED\nRunning shop.CartTest\n\nTests in error:\n  addsMany(shop.CartTest): Java heap space\n`;
  expect(primary(log)).toMatchObject({ testName: "addsMany(shop.CartTest)", message: "Java heap space" });
});

test("two tests that time out in the same helper are two errors", () => {
  const failure = (name: string) =>
    `${name}(shop.CartTest)  Time elapsed: 30 sec  <<< ERROR!\njava.util.concurrent.TimeoutException: 30 seconds\n\tat com.shop.Waiter.await(Waiter.java:12)\n`;
  expect(primary(failure("adds")).signature).not.toBe(primary(failure("sums")).signature);
});
