import { describe, expect, test } from "vitest";
import { CAPS } from "../../src/relay/debug/probe/findings.ts";
import { tokensOf } from "../support/jobs.ts";
import { needs } from "../support/programs.ts";
import { developer, needsJobTools } from "./support.ts";

const FEE = `exports.fee = function fee(amount) {
  const rate = amount > 100 ? 2 : 1;
  if (amount < 0) throw new RangeError("negative amount");
  return amount * rate;
};
`;

/** The first failure calls `fee` after an await and in a timer. A later failure and a pass come after it. */
const suite = (head: string, { equal = "assert.equal", more = "" } = {}) =>
  `${head}
const later = (work) => new Promise((resolve) => setTimeout(() => resolve(work()), 1));
test("small amounts", async (t) => { fee(1); try { fee(-1) } catch {} });
test("large amounts", async (t) => {
  await null;
  fee(101);
  const charged = await later(() => fee(150));
  ${equal}(charged, 150, "overcharged");
});
test("refunds", async (t) => { fee(-5) });
test("nothing", async (t) => { fee(0) });
${more}`.replaceAll("(t)", head.includes("tape") ? "(t)" : "()");
const REQUIRES = 'const assert = require("assert"), { fee } = require("./fee.js");';

describe("under a test runner", () => {
  test.for([
    ["jest", "npx jest", { "package.json": "{}", "a.test.js": suite(REQUIRES) }],
    [
      "vitest",
      "npx vitest run --globals",
      { "a.test.mjs": suite('import assert from "node:assert"; import { fee } from "./fee.js";') },
    ],
    [
      "mocha",
      "npx mocha a.js",
      { "a.js": suite(`${REQUIRES} const test = it;`, { more: 'it("is not ready", function () { this.skip() });' }) },
    ],
    ["node:test", "node --test a.js", { "a.js": suite(`${REQUIRES} const test = require("node:test");`) }],
  ])("%s: a failing test's hits come first, with its exception", async ([, command, files], context) => {
    needsJobTools(context);
    const dev = await developer({ "fee.js": FEE, ...files });
    const answer = await dev.send("debug_probe", { command, probes: [{ function: "fee" }] });
    const { test: name, exception, other_exception, probes } = answer.structuredContent;
    expect([name, exception.message, other_exception]).toEqual(["large amounts", "overcharged", undefined]);
    expect(exception.frames[0].locals.charged).toBe("300");
    expect(probes[0]).toMatchObject({ file: "fee.js", line: 1, function: "fee", count: 6 });
    expect(probes[0].hits).toEqual([
      { hit: 3, test: "large amounts", outcome: "failed", locals: { amount: "101" }, result: "202" },
      { hit: 4, test: "large amounts", outcome: "failed", locals: { amount: "150" }, result: "300" },
      { hit: 6, test: "nothing", outcome: "passed", locals: { amount: "0" }, result: "0" },
      expect.objectContaining({ test: "refunds", outcome: "failed", result: "<threw RangeError: negative amount>" }),
    ]);
    expect(tokensOf(answer)).toBeLessThanOrEqual(600);
  });

  test("tape: the hits up to a failed assertion come first, and no exception is guessed", async (context) => {
    needsJobTools(context);
    const main = `${REQUIRES} const test = require("tape");
      test("large amounts", (t) => setTimeout(() => { t.equal(fee(150), 150, "overcharged"); fee(160); t.end() }, 1));
      test("refunds", (t) => { t.throws(() => fee(-5)); t.end() });`;
    const dev = await developer({ "fee.js": FEE, "a.js": main });
    const answer = await dev.probe("node a.js", { probes: [{ file: "fee.js", line: 3 }] });
    expect(answer).toMatchObject({ test: "large amounts", exception: { message: "overcharged", frames: [] } });
    expect(answer.output).not.toContain("debugger");
    expect(answer.probes[0].hits).toMatchObject([
      { test: "large amounts", outcome: "failed", locals: { amount: "150" } },
      { test: "refunds", outcome: "passed" },
    ]);
  });

  test("a failing test has its hits and its exception after the caps, and concurrent tests keep their own", async () => {
    const main = `${REQUIRES} const { test, describe } = require("node:test"), { isNumber } = require("./lib/node_modules/is.js");
      test("many", () => { for (let i = 0; i < 1e6; i++) fee(1) });
      test("type checks", () => { for (let i = 0; i < 2000; i++) isNumber("x") });
      describe("together", { concurrency: true }, () => {
        for (const amount of [150, 7]) test("of " + amount, async () => {
          await new Promise((resolve) => setTimeout(resolve, 200 - amount));
          assert.equal(fee(amount), amount, "overcharged");
        });
      });`;
    const dev = await developer({
      "fee.js": FEE,
      "a.js": main,
      "lib/node_modules/is.js": "exports.isNumber = (x) => { try { return !!(1).toFixed.call(x) } catch {} };",
    });
    const { exception, probes, notes } = await dev.probe("node a.js", { probes: [{ file: "fee.js", line: 3 }] });
    expect(exception.frames[0].locals.amount).toBe("150");
    expect(probes[0].count).toBe(CAPS.hits + 2);
    expect(probes[0].hits).toMatchObject([
      { test: "together > of 150", outcome: "failed", locals: { amount: "150" } },
      { test: "together > of 7", outcome: "passed", locals: { amount: "7" } },
    ]);
    expect(notes).toEqual([expect.stringContaining("only each test's first")]);
  });

  test("a skip is never the exception, and a probe that no failing test reached says so", async (context) => {
    needsJobTools(context);
    const main = `${REQUIRES} it("passes", () => fee(1));
      it("waits", function (done) { this.timeout(5) });
      it("is not ready", function () { this.skip() });`;
    const dev = await developer({ "fee.js": FEE, "a.js": main });
    const answer = await dev.probe("npx mocha a.js", { probes: [{ file: "fee.js", line: 3 }] });
    expect(answer).toMatchObject({ test: "waits", exception: { message: expect.stringContaining("Timeout of 5ms") } });
    expect(answer.notes).toContain("No hit of fee.js:3 was seen in the failing test.");
  });

  test("a hit in a failing test's child process has no test, and comes before those of passing tests", async () => {
    const main = `${REQUIRES} const test = require("node:test");
      test("passes", () => { for (let i = 0; i < 9; i++) fee(i) });
      test("prints", () => assert.equal(+require("child_process").execSync("node cli.js"), 150));
      test("passes too", () => { for (let i = 0; i < 9; i++) fee(i) });`;
    const dev = await developer({ "fee.js": FEE, "a.js": main, "cli.js": `${REQUIRES} console.log(fee(150));` });
    const { probes, notes } = await dev.probe("node a.js", { probes: [{ function: "fee" }] });
    expect(probes[0].hits[0]).toEqual({ hit: 10, locals: { amount: "150" }, result: "300" });
    expect(notes.join()).toContain("Those with no test may be its.");
  });

  const CASES = `import threading, unittest
from fee import fee
class Fees(unittest.TestCase):
    def test_a_many(self):
        for _ in range(5000): fee(1)
    def test_b_large(self):
        thread = threading.Thread(target=fee, args=[101])
        thread.start(), thread.join()
        charged = fee(150)
        if charged != 150: raise ValueError("overcharged")
    def test_c_refunds(self): fee(-5)
    @unittest.expectedFailure
    def test_d_known(self): fee(-9)
    def test_e_skipped(self): self.skipTest("not ready")
`;
  test.for([
    ["pytest", "Fees::"],
    ["unittest", "Fees."],
  ])("%s: a failing test's hits come first after the cap, with its exception", async ([runner, prefix], context) => {
    needs(context, runner, ["python3", "-c", `import ${runner}`]);
    const fee = 'def fee(amount):\n    if amount < 0: raise ValueError("negative")\n    return amount * 2\n';
    const dev = await developer({ "fee.py": fee, "test_fee.py": CASES });
    const answer = await dev.probe(`python3 -m ${runner}`, { probes: [{ function: "fee" }] });
    expect(answer.test).toBe(`${prefix}test_b_large`);
    expect(answer.exception.frames[0].locals.charged).toBe("300");
    expect(answer.probes[0].hits).toMatchObject([
      { test: `${prefix}test_b_large`, outcome: "failed", locals: { amount: "101" }, result: "202" },
      { test: `${prefix}test_b_large`, outcome: "failed", locals: { amount: "150" }, result: "300" },
      { test: `${prefix}test_a_many`, outcome: "passed", result: "2" },
      { test: `${prefix}test_c_refunds`, outcome: "failed", result: "<threw ValueError: negative>" },
    ]);
  });
});

describe("a function's probe", () => {
  const SOURCE = `function factorial(n: number): number { return n < 2 ? 1 : n * factorial(n - 1); }
const trim = (text: string) => { text = text.trim(); return text; };
class Cart {
  total(prices: number[]) {
    for (const price of prices) if (price > 5) return price;
  }
  async load(id: number) {
    await new Promise((resolve) => setTimeout(resolve, 30 - 10 * id));
    if (id === 3) throw new Error("gone");
    return { id };
  }
}
function drain(left: number) {
  while (left > 0) left--;
  return "empty";
}
const scale = (factor: number) => (n: number) => n * factor;
function unused() {}
const other = { total() {} };
factorial(3), trim(" a "), drain(3), drain(2), scale(2)(4), new Cart().total([1, 9]), new Cart().total([]);
Promise.allSettled([1, 2, 3].map((id) => new Cart().load(id))).then(() => console.log(unused.name, other));
`;
  const calls = ({ hits = [] }) => hits.map(({ locals, result }) => `${Object.values(locals)[0]} → ${result}`);

  test("pairs each call's arguments with its result, through a source map", async (context) => {
    needsJobTools(context);
    const dev = await developer({ "a.ts": SOURCE }, { build: ["esbuild", "a.ts", "--sourcemap", "--outdir=dist"] });
    const names = ["factorial", "trim", "Cart.total", "load", "drain", "scale", "unused"];
    const { probes } = await dev.probe("node dist/a.js", {
      probes: [...names.map((name) => ({ function: name })), { function: "factorial", condition: "n === 2" }],
    });
    expect(probes.map(calls)).toEqual([
      ["3 → 6", "2 → 2", "1 → 1"],
      ["' a ' → 'a'"],
      ["[1, 9] → 9", "[] → undefined"],
      ["1 → {id: 1}", "2 → {id: 2}", "3 → <threw Error: gone>"],
      ["3 → 'empty'", "2 → 'empty'"],
      ["4 → 8"],
      [],
      ["2 → 2"],
    ]);
    expect(probes[6].why_not).toBe("The program exited, and unused was never called.");

    const refusal = async (probe: object) =>
      (await dev.fail("debug_probe", { command: "node a.js", probes: [probe] })).message;
    expect(await refusal({ function: "total" })).toContain("such as a.ts:4, a.ts:19");
    expect(await refusal({ function: "missing" })).toContain("No function called missing");
    expect(await refusal({ file: "a.ts" })).toContain("needs a file and a line, or a function");
    const chosen = await dev.probe("node dist/a.js", { probes: [{ function: "total", file: "a.ts", line: 5 }] });
    expect(chosen.probes).toMatchObject([{ line: 4, count: 2 }]);
  });
});

test("a Response is shown without being read, and a long string is whole when asked, with no more than a run grant", async () => {
  const main = `function render(page, secrets) {
    const response = Response.json({ error: "no such cart" }, { status: 404, headers: { authorization: "Basic YWJjOmRlZmdoaQ==" } });
    return { response, html: page.body };
  }
  const { response } = render({ body: "<p>row</p>".repeat(200) + "end" }, { password: { old: "hunter2" } });
  response.text().then(console.log);
  (function getPassword() { return "hunter2" })();`;
  const dev = await developer({ "a.js": main }, { flags: ["--allow-run", "node a.js"] });
  const { probes, output } = await dev.probe("node a.js", {
    probes: [
      { file: "a.js", line: 3, whole: ["page.body", "secrets.password.old", "nope"] },
      { function: "render", whole: ["result.html"] },
      { function: "getPassword", whole: ["result"] },
    ],
  });
  const [[atLine], [ofCall]] = probes.map(({ hits }) => hits);
  expect(atLine.locals.response).toMatch(/Response \{status: 404, headers: \{.*application\/json.*no such cart/);
  expect(JSON.stringify(probes)).not.toMatch(/YWJj|hunter2/);
  expect(atLine.locals.page).toContain("(2003 chars)");
  expect(atLine.whole).toMatchObject({
    "page.body": `'${"<p>row</p>".repeat(200)}end'`,
    nope: "<no nope was captured here>",
  });
  expect(ofCall.result).toContain("Response {status: 404");
  expect(ofCall.whole["result.html"]).toBe(atLine.whole["page.body"]);
  expect(probes[2].hits[0].whole).toEqual({ result: "'[REDACTED]'" });
  expect(output).toContain("no such cart");
});

test("an expression's long string is whole", async () => {
  const dev = await developer({ "a.js": 'const row = "ab ";\nconsole.log(1);' });
  const { probes } = await dev.probe("node a.js", {
    probes: [{ file: "a.js", line: 2, expressions: ["row.repeat(400)"] }],
  });
  expect(probes[0].hits[0].whole).toEqual({ "row.repeat(400)": `'${"ab ".repeat(400)}'` });
});

test("a language with no debugger is named", async () => {
  const dev = await developer({
    "Cart.java": "class Cart {\n  int total(int n) {\n    return 1 / n;\n  }\n}\n",
    "trace.txt": 'Exception in thread "main" java.lang.ArithmeticException: / by zero\n\tat Cart.total(Cart.java:3)\n',
  });
  const command = "cat trace.txt && false";
  const said = expect.stringMatching(/^Dejabug cannot debug Java\./);
  const { probes, notes } = await dev.probe(command, {
    probes: [{ file: "Cart.java", line: 3 }, { function: "total" }],
  });
  expect([probes.map(({ why_not }) => why_not), notes]).toEqual([[said, said], undefined]);
  expect((await dev.probe(command)).notes).toEqual([said]);
});
