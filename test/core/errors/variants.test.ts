import { beforeAll, describe, expect, test } from "vitest";
import { isSameError, loadRuns, type Outcome, scoreVariants, TUNED_RUNS } from "../../../scripts/eval/variants.ts";
import { recognise } from "../../../src/core/errors/recognise.ts";
import { toErrorKey } from "../../../src/core/memory/error-key.ts";

const read = (text: string) => recognise(text).errors[0];
const isSame = (a: string, b: string) => isSameError(toErrorKey(read(a)), toErrorKey(read(b)));

describe("recorded runs", () => {
  let outcomes: Outcome[];
  beforeAll(() => {
    outcomes = scoreVariants(loadRuns(TUNED_RUNS));
  }, 120_000);
  const share = (is: (outcome: Outcome) => boolean) => outcomes.filter(is).length / outcomes.length;

  test("meet the targets", () => {
    expect(share(({ answer }) => answer === "same")).toBeGreaterThanOrEqual(0.72);
    expect(share(({ answer }) => answer !== "none")).toBeGreaterThanOrEqual(0.92);
  });

  test("are never taken for the test's other bug, unless the two print the same text", () => {
    const mistaken = outcomes.filter(({ mistakenFor, isIndistinct }) => mistakenFor.includes("base") && !isIndistinct);
    expect(mistaken.map(({ test, variant }) => `${test}, ${variant}`)).toEqual([]);
  });

  test("all reach their bug when nothing is cut", () => {
    const lost = outcomes.filter(({ kind, answer }) => kind !== "cut" && answer === "none");
    expect(lost.map(({ test, variant }) => `${test}, ${variant}`)).toEqual([]);
  });

  test.each([
    ...["tap", "tap-flat", "junit", "json", "github-actions", "project in colour, as ^["].map((variant) => [
      "vitest number",
      variant,
      "same",
    ]),
    ["vitest array", "json", "similar"],
    ["vitest match", "junit", "same"],
    ["vitest long-text", "github-actions", "same"],
    ["jest same-words", "no stack", "similar"],
    ["jest type-error", "junit", "same"],
    ["jest throws", "tail -20", "same"],
    ["jest number", "tail -10", "similar"],
    ["mocha array", "unknown prefix", "same"],
    ["mocha array", "inline diffs", "similar"],
    ["mocha number", "head -20", "same"],
    ["mocha number", "tail -10", "similar"],
    ["mocha two-tests", "tail -20", "same"],
    ["node number", "unknown prefix", "same"],
    ["node number", "head -20", "same"],
    ["tape number", "tail -20", "same"],
    ["pytest number", "--tb=no", "same"],
    ["pytest late-difference", "-vv", "same"],
    ["pytest key-error", "head -30", "similar"],
    ["unittest raises", "under pytest", "same"],
  ])("%s with %s is %s", (name, variant, answer) => {
    expect(outcomes.find((each) => each.test === name && each.variant === variant)?.answer).toBe(answer);
  });
});

describe("two failures of one test", () => {
  const vitest = (message: string, line = 9, code = ["const page = open();", "expect(page.value).toBe(wanted);"]) =>
    [
      " FAIL  a.test.js > shows a page",
      `AssertionError: ${message}`,
      ` ❯ a.test.js:${line}:22`,
      ...code.map((text, at) => `     ${line - 1 + at}|   ${text}`),
    ].join("\n");
  const pytest = (...said: string[]) =>
    [
      "___ test_page ___",
      ">       assert check(page)",
      ...said.map((line) => `E       ${line}`),
      "test_a.py:9: AssertionError",
    ].join("\n");

  test.each([
    ["'2024-03-01'", "'2024-02-28'", "'2024-02-29'"],
    ["'/srv/logo.png'", "'/srv/static/img/logo.png'", "'/srv/static/logo.png'"],
    ["'12px'", "'14px'", "'16px'"],
    ["'9f86d081884c'", "'60303ae22b99'", "'fd61a03af4f7'"],
    ["'10.0.0.1'", "'10.0.1.0'", "'10.0.0.0'"],
  ])("differ when one got %s and the other %s", (one, other, wanted) => {
    const failure = (actual: string) => vitest(`expected ${actual} to be ${wanted}`);
    expect(isSame(failure(one), failure(other))).toBe(false);
  });

  test("are one when they differ only in a reading of the clock", () => {
    const failure = (now: string) => vitest(`expected '${now}' to be '2024-01-01T00:00:00.000Z'`);
    expect(isSame(failure("2026-03-04T09:14:10.161Z"), failure("2026-03-05T17:02:44.870Z"))).toBe(true);
  });

  test("are one when an id that varies is on both sides", () => {
    const failure = (id: string) => vitest(`expected '${id} closed' to be '${id} open'`);
    expect(isSame(failure("65f1c2a9e4b0"), failure("65f1d77b01c3"))).toBe(true);
  });

  test("differ when the test makes the same check twice, and are one when that check only moved", () => {
    const failure = (line: number, path: string) =>
      vitest("expected 404 to be 200", line, [`response = get("${path}");`, "expect(response.status).toBe(200);"]);
    expect(isSame(failure(9, "/cart"), failure(11, "/orders"))).toBe(false);
    expect(isSame(failure(9, "/cart"), failure(11, "/cart"))).toBe(true);
  });

  test("differ when two checks differ only in a number", () => {
    const failure = (line: number, n: number) =>
      vitest("expected true to be false", line, ["", `expect(isPrime(${n})).toBe(false);`]);
    expect(isSame(failure(9, 4), failure(11, 9))).toBe(false);
  });

  test("differ by the arguments of a call that gave a bare False", () => {
    const failure = (value: string) => pytest("assert False", ` +  where False = check(${value})`);
    expect(isSame(failure("[2, 1]"), failure("[3, 1]"))).toBe(false);
  });
});

test("Vitest's running list stands in for a report that never came", () => {
  const list = "   × cart > totals 4ms\n     → expected 280 to be 530 // Object.is equality\n";
  const report =
    " FAIL  a.test.js > cart > totals\nAssertionError: expected 280 to be 530 // Object.is equality\n ❯ a.test.js:9:22\n";
  expect(isSame(list, report)).toBe(true);
  expect(recognise(list + report).errors).toHaveLength(1);
});

test("a stack that a passing test logged is not taken for the end of a report", () => {
  const log =
    "Error: retrying\n    at Context.<anonymous> (test/a.js:4:5)\n    ✔ retries\n\n  1 passing\n\nTypeError: x is not a function\n    at build (/app/build.js:1:1)";
  expect(read(log).message).toBe("x is not a function");
});

describe("a run that was cut before its reports", () => {
  const title = "cart: does not throw an error";

  test.each([
    ["Vitest", ` ❯ a.test.ts (2 tests | 1 failed) 9ms\n   × ${title} 6ms\n   ✓ sums 1ms\n`],
    ["Vitest, at the heading of its reports", `   × ${title} 6ms\n\n⎯⎯⎯ Failed Tests 1 ⎯⎯⎯\n`],
    ["Jest", `FAIL a.test.js\n  ✓ adds\n  ✕ ${title} (3 ms)\n`],
    ["Mocha", `  shop\n    ✔ adds\n    when the file does not exist\n      1) ${title}\n`],
    ["Mocha, in its first title", `  1 failing\n\n  1) shop\n       ${title}:\n`],
    ["node --test, through grep", `not ok 3 - ${title}\n  name: 'AssertionError'\n`],
  ])("by %s names the test, and does not take its name for how it failed", (_runner, text) => {
    expect(read(text)).toMatchObject({ testName: expect.stringContaining(title), weakness: expect.any(String) });
  });

  test.each([
    `✖ ${title} (1.2ms)\n`,
    "# does not change the options\nok 7 is the same\n# keeps the order\nok 8 is the same\n",
  ])("is weak when it has only the names of tests: %j", (text) => {
    expect(read(text).weakness).toBeDefined();
  });

  test("does not take the tests that passed after a failure for its message", () => {
    expect(read("   × adds 6ms\n     → expected 253 to be 250\n   ✓ sums 1ms\n").message).toBe(
      "expected 253 to be 250",
    );
  });
});

test("Mocha's later failures are read when an error has a second stack, as supertest's has", () => {
  const entry = (number: number, name: string) =>
    `  ${number}) shop\n       ${name}:\n     Error: expected '${name}' response body, got ''\n      at Context.<anonymous> (test/shop.js:${number}0:8)\n  ----\n      at error (node_modules/supertest/lib/test.js:335:15)\n\n`;
  const { errors } = recognise(`  2 failing\n\n${entry(1, "adds")}${entry(2, "sums")}`);
  expect(errors.map(({ testName, isFailure }) => [testName, isFailure])).toEqual([
    ["shop > adds", true],
    ["shop > sums", true],
  ]);
});

test("an error with only Node's own frames is the same in Mocha's XML and in its cut list", () => {
  const error = "Error: Parse Error: 'TE' is not allowed\n      at Socket.socketOnData (node:_http_client:544:22)";
  const entry = `  1) shop\n       sends:\n     ${error}\n`;
  const xml = `<testcase classname="shop" name="sends"><failure>${error}</failure></testcase>`;
  expect([entry, xml].map((text) => isSame(text, `  1 failing\n\n${entry}`))).toEqual([true, true]);
});

test("pytest's closing list leads when tail has left only warnings above it", () => {
  const tail = [
    "  /app/lib/old.py:75: DeprecationWarning: bitcount is deprecated",
    '    warnings.warn("bitcount is deprecated")',
    "=== short test summary info ===",
    "FAILED tests/test_cart.py::test_total - as...",
    "1 failed, 25 passed, 1 warning in 8.40s",
  ];
  expect(read(tail.join("\n"))).toMatchObject({ testName: "test_total", weakness: expect.any(String) });
});

test("two checks of one test that each follow a closing bracket are two errors", () => {
  const failure = (line: number) =>
    ` FAIL  a.test.js > caches\nAssertionError: expected 200 to be 304\n ❯ a.test.js:${line}:22\n    ${line - 1}|   })\n    ${line}|   expect(res.status).toBe(304)\n`;
  expect([20, 28].map((line) => isSame(failure(20), failure(line)))).toEqual([true, false]);
});

test("two rows of a table differ by a long number that was passed as text", () => {
  const failure = (input: string) =>
    `  1 failing\n\n  1) validates:\n     Error: isCode("${input}") should have passed\n      at Context.<anonymous> (test/a.js:9:8)\n`;
  expect(isSame(failure("01011000010"), failure("01011012344"))).toBe(false);
});
