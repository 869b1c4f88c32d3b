// Recording must not change what a program does.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { needsJobTools } from "../debugger/support.ts";
import { needs } from "../support/programs.ts";
import { callsOf, PYTHON, project, trace } from "./support.ts";

const SYNTAX = String.raw`
const out = [];
function strict() { "use strict"; return this }
function hoisted() { return later(); function later() { return 1 } }
function twice() { var f; function f() {} function f() { return 2 } return f() }
function bare() { return
  5 }
function sequence(a) { return a++, a }
function labelled() { let n = 0; outer: for (let i = 0; i < 3; i++) for (const j of [1, 2]) { if (j > 1) continue outer; else n += j } return n }
function dangling(a, b) { if (a) if (b) return 1; else return 2; return 3 }
function cases(x) { switch (x) { case 1: case 2: x = 5; break; default: return -1 } do x--; while (x > 2); return x }
function* steps() { const got = yield; try { yield* [got, 2] } finally { out.push("closed") } }
async function* ticks() { yield 1; yield await 2 }
const object = () => ({ a: 1 }), curried = (a) => (b = () => a) => b(), named = null || function () {};
const divide = async (a) => a/await 2;
class Base { #n = 1; static made = (() => 0)(); get n() { return this.#n } constructor() { Base.made ||= new.target.name } }
class Child extends Base { field = true ? 1 : 2; constructor({ a, b: [c] = [3] }, ...rest) { const f = () => a; super(); this.all = [f(), c, rest] } }
function Old() { this.x = arguments.length }
function overridden() { try { throw new Error("a") } catch { return 1 } finally { return 2 } }
function forever() { return 1 + forever() }
let reads = 0;
const watched = new Proxy({}, new Proxy({}, { get: () => void reads++ })), lazy = { get value() { return reads++ } };
const keep = (value) => value;
module.exports = async () => {
  out.push(strict(), hoisted(), twice(), bare(), sequence(1), labelled(), dangling(1, 0), dangling(0), cases(1), cases(9));
  const it = steps(); it.next(); out.push(it.next(7), it.return(1));
  for await (const tick of ticks()) out.push(tick);
  out.push(object(), curried(4)(), named.name, object.name, curried.length, await divide(8), new Child({ a: 1 }, 9), Base.made, new Old(1, 2), overridden());
  out.push(String(sequence), String(object), String(Child), new Function("return " + sequence)()(5), /native code/.test(Function.prototype.toString));
  try { forever() } catch (error) { out.push(error instanceof RangeError) }
  keep(watched); keep({ watched, lazy }); keep(lazy); out.push(reads, Object.keys(globalThis).length);
  out.push(new Error().stack.split("\n")[1].replace(/:\d+\)$/, ""));
  return out;
};
`;

test("instrumented code gives the same results, source and lines", async () => {
  const main =
    'require("./syntax.js")().then((all) => require("node:fs").writeFileSync(process.argv[2], JSON.stringify(all)));';
  const root = project({ "syntax.js": SYNTAX, "main.js": main });
  execFileSync("node", ["main.js", "plain.json"], { cwd: root });
  const answer = await trace(root, "node main.js traced.json", ["--function", "labelled"]);

  const [plain, traced] = ["plain.json", "traced.json"].map((name) =>
    JSON.parse(readFileSync(join(root, name), "utf8")),
  );
  expect(traced).toEqual(plain);
  expect(answer.failing).toEqual([expect.stringContaining("labelled() → 3")]);
});

test("a test may delete globals, freeze prototypes, fake the clock and replace fs", async () => {
  const tests = `const { test, mock } = require("node:test");
const assert = require("node:assert");
const fs = require("node:fs");
const { half } = require("../half.js");
test("hostile", () => {
  const saved = { Buffer, Map, keys: Object.keys, stringify: JSON.stringify };
  delete globalThis.Buffer;
  delete globalThis.Map;
  Object.keys = JSON.stringify = () => assert.fail("the program's own was called");
  Object.defineProperty(Object.prototype, "toJSON", { value: () => 0, configurable: true });
  Object.freeze(Array.prototype);
  mock.timers.enable({ apis: ["Date", "setTimeout"] });
  for (const name of ["openSync", "writeSync", "renameSync"]) mock.method(fs, name, () => assert.fail(name));
  const result = half({ size: 9 });
  Object.assign(globalThis, { Buffer: saved.Buffer, Map: saved.Map });
  [Object.keys, JSON.stringify] = [saved.keys, saved.stringify];
  assert.strictEqual(result, 4);
});
`;
  const root = project({ "half.js": "exports.half = (box) => box.size / 2;\n", "test/a.test.js": tests });
  const answer = await trace(root, "node test/a.test.js");
  expect(answer.failure).toMatchObject({ test: "hostile", line: 17, actual: "4.5" });
  expect(callsOf(answer)).toEqual(["half({size: 9}) → 4.5"]);
});

test("vitest writes a new inline snapshot in its place, and its mocks work", async (context) => {
  needsJobTools(context);
  const tests = `import { expect, test, vi } from "vitest";
import { total } from "./total.ts";
vi.mock("./rate.ts", () => ({ rate: () => 2 }));
test("short", () => expect(total(1)).toMatchInlineSnapshot());
test("awaited", async () => {
  await expect(Promise.resolve(total(2))).resolves.toMatchInlineSnapshot();
});
`;
  const total = 'import { rate } from "./rate.ts";\nexport const total = (n: number) => n * rate();\n';
  const root = project({ "rate.ts": "export const rate = () => 1;\n", "total.ts": total, "a.test.ts": tests });
  const answer = await trace(root, "npx vitest run --update");

  expect(answer).toMatchObject({
    exit_code: 0,
    failure: null,
    suspects: [],
    notes: [expect.stringContaining("2 tests passed")],
  });
  expect(readFileSync(join(root, "a.test.ts"), "utf8")).toBe(
    tests.replace("Snapshot()", "Snapshot(`2`)").replace("Snapshot()", "Snapshot(`4`)"),
  );
});

test("Python's recorder runs no code of a value during a test, and keeps no object alive", async (context) => {
  needs(context, "pytest", [PYTHON, "-c", "import pytest"]);
  const shop = `calls = []


class Loud:
    def __getattribute__(self, name):
        calls.append(name)

    def __repr__(self):
        calls.append("repr")


class Box:
    pass


def keep(value):
    held = value
    return held


def forever():
    return forever()
`;
  const tests = `import builtins, threading, weakref
import pytest
import shop


def test_quiet():
    shop.keep([shop.Loud()])
    assert shop.calls == []


def test_collected():
    box = shop.keep(shop.Box())
    ref = weakref.ref(box)
    del box
    assert ref() is None


def test_overflow():
    with pytest.raises(RecursionError):
        shop.forever()


def test_replaced(monkeypatch):
    monkeypatch.setattr(builtins, "open", None)
    assert shop.keep(threading.active_count()) == 1
`;
  const answer = await trace(project({ "shop.py": shop, "test_shop.py": tests }), `${PYTHON} -m pytest`);
  expect(answer).toMatchObject({ exit_code: 0, notes: [expect.stringContaining("4 tests passed")] });
});
