import { describe, expect, test } from "vitest";
import { recognise } from "../../../src/core/errors/recognise.ts";

interface Row {
  name: string;
  text: string;
  headlines: string[];
  at?: string;
  testName?: string;
  language?: string;
  causes?: string[];
}

function check({ text, headlines, at, testName, language, causes = [] }: Row) {
  const { errors } = recognise(text);
  const [primary] = errors;
  const [first] = primary.locations;
  expect(errors.map((error) => error.headline)).toEqual(headlines);
  expect(first && `${first.file}:${first.line}`).toBe(at);
  expect(primary.testName).toBe(testName);
  expect(primary.causes.map((cause) => cause.message)).toEqual(causes);
  if (language) expect(primary.language).toBe(language);
}

describe("JavaScript", () => {
  test.each<Row>([
    {
      name: "a logged stack, through a dependency",
      text: `12:00:01 ERROR request failed: TypeError: x is not a function
    at run (/app/node_modules/lib/index.js:1:1)
    at async Cart.total [as sum] (file:///app/My%20Shop/se%C3%B1a.ts:7:3)`,
      headlines: ["TypeError: x is not a function"],
      at: "/app/My Shop/seña.ts:7",
      language: "typescript",
    },
    {
      name: "a cause",
      text: `Error: could not start
    at main (C:\\shop\\main.js:9:1) {
  [cause]: RangeError: too big
      at load (C:\\shop\\src\\load.js:2:5)
}`,
      headlines: ["Error: could not start"],
      at: "C:/shop/src/load.js:2",
      causes: ["too big"],
    },
    {
      name: "an AggregateError, which says nothing itself",
      text: `AggregateError [ECONNREFUSED]:
    at internalConnectMultiple (node:net:1122:18) {
  code: 'ECONNREFUSED',
  [errors]: [
    Error: connect ECONNREFUSED ::1:5432
        at createConnectionError (node:net:1652:14) {
      port: 5432
    }
  ]
}`,
      headlines: ["Error: connect ECONNREFUSED ::1:5432"],
      causes: ["connect ECONNREFUSED ::1:5432"],
    },
    {
      name: "a syntax error, placed only by the banner",
      text: `/app/src/a.js:3
const x = (1,;
             ^

SyntaxError: Unexpected token ';'
    at wrapSafe (node:internal/modules/cjs/loader:1464:18)
    at Object.<anonymous> (/app/main.js:1:1)`,
      headlines: ["SyntaxError: Unexpected token ';'"],
      at: "/app/src/a.js:3",
    },
    {
      name: "a thrown string",
      text: `/app/main.js:1\nthrow "no config"\n^\nno config\n(Use \`node --trace-uncaught ...\`)`,
      headlines: ["no config"],
      at: "/app/main.js:1",
    },
    {
      name: "a warning before the error",
      text: "DeprecationWarning: old\n    at a (/app/a.js:1:1)\nError: new\n    at b (/app/b.js:2:1)",
      headlines: ["Error: new", "DeprecationWarning: old"],
      at: "/app/b.js:2",
    },
    {
      name: "a stack inside a structured log",
      text: `{"msg":"up"}\n${JSON.stringify({ err: { stack: "Error: locked\n    at pay (/app/pay.js:4:2)" } })}`,
      headlines: ["Error: locked"],
      at: "/app/pay.js:4",
    },
    {
      name: "jest, after an error that a passing test logged",
      text: `Error: noise
    at log (/app/log.js:1:1)
FAIL a.test.js
  ● cart › sums

    expect(received).toBe(expected)

    > 4 |   expect(sum()).toBe(1);
        |                 ^

      at Object.toBe (a.test.js:4:17)

Tests: 1 failed`,
      headlines: ["expect(received).toBe(expected)", "Error: noise"],
      at: "a.test.js:4",
      testName: "cart > sums",
    },
    {
      name: "vitest, with two tests that share an error",
      text: ` FAIL  a.test.ts > cart > one
 FAIL  a.test.ts > cart > two
Error: failed
 ❯ go src/a.ts:4:3

Caused by: RangeError: too big
 ❯ inner src/a.ts:2:7

⎯⎯⎯⎯⎯⎯[1/2]⎯`,
      headlines: ["Error: failed"],
      at: "src/a.ts:2",
      testName: "cart > one",
      causes: ["too big"],
    },
    {
      name: "mocha",
      text: `  2 failing

  1) cart
       adds:

      AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:

1 !== 2

      at Context.<anonymous> (test/a.js:2:19)

  2) waits:
     Error: Timeout of 20ms exceeded.
`,
      headlines: ["AssertionError: Expected values to be strictly equal: 1 !== 2", "Error: Timeout of 20ms exceeded."],
      at: "test/a.js:2",
      testName: "cart > adds",
    },
    {
      name: "node --test as TAP, without the suite's echo",
      text: `    not ok 1 - sums
      ---
      error: 'no total'
      name: 'TypeError'
      stack: |-
        async total (/app/cart.js:5:10)
      ...
not ok 1 - cart
  ---
  error: '1 subtest failed'
  ...`,
      headlines: ["TypeError: no total"],
      at: "/app/cart.js:5",
      testName: "sums",
    },
    {
      name: "node --test as spec",
      text: "✖ sums (1.5ms)\n  TypeError: no total\n      at total (/app/cart.js:5:10)\n\n✖ cart (3ms)",
      headlines: ["TypeError: no total"],
      at: "/app/cart.js:5",
      testName: "sums",
    },
    {
      name: "tsc",
      text: "app/(shop)/a.tsx(3,1): error TS2304: Cannot find name 'x'.\nerror TS5083: Cannot read file 'b'.",
      headlines: ["TS2304: Cannot find name 'x'.", "TS5083: Cannot read file 'b'."],
      at: "app/(shop)/a.tsx:3",
    },
    {
      name: "ESLint, errors before warnings",
      text: "/app/a.js\n  1:1  warning  Unexpected console  no-console\n  2:9  error    Use '==='  eqeqeq",
      headlines: ["eqeqeq: Use '==='", "no-console: Unexpected console"],
      at: "/app/a.js:2",
    },
  ])("$name", check);
});

describe("Python", () => {
  test.each<Row>([
    {
      name: "a chain, through the standard library",
      text: String.raw`Traceback (most recent call last):
  File "C:\shop\conf.py", line 3, in load
    return json.loads(text)
  File "C:\Python312\Lib\json\decoder.py", line 355, in raw_decode
    raise JSONDecodeError("Expecting value")
json.decoder.JSONDecodeError: Expecting value

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "C:\shop\main.py", line 7, in <module>
    raise RuntimeError("no start") from e
RuntimeError: no start`,
      headlines: ["RuntimeError: no start"],
      at: "C:/shop/conf.py:3",
      language: "python",
      causes: ["Expecting value"],
    },
    {
      name: "a syntax error, which has no heading",
      text: `  File "/app/a.py", line 2\n    x = (1,\n        ^\nSyntaxError: '(' was never closed`,
      headlines: ["SyntaxError: '(' was never closed"],
      at: "/app/a.py:2",
    },
    {
      name: "an exception group",
      text: `  + Exception Group Traceback (most recent call last):
  |   File "/app/main.py", line 6, in <module>
  | ExceptionGroup: unhandled errors in a TaskGroup (2 sub-exceptions)
  +-+---------------- 1 ----------------
    | Traceback (most recent call last):
    |   File "/app/main.py", line 3, in work
    | ValueError: bad tax
    +---------------- 2 ----------------
    | Traceback (most recent call last):
    |   File "/app/main.py", line 4, in rest
    | TimeoutError
    +------------------------------------`,
      headlines: ["ValueError: bad tax", "TimeoutError"],
      at: "/app/main.py:3",
    },
    {
      name: "pytest, long and short",
      text: `______ TestCart.test_sum ______

    def test_sum(self):
>       assert total() == 2
E       assert 1 == 2
E        +  where 1 = total()

tests/test_a.py:5: AssertionError
______ ERROR collecting tests/test_b.py ______
tests/test_b.py:1: in <module>
    import nope
E   ModuleNotFoundError: No module named 'nope'
====== short test summary info ======`,
      headlines: ["AssertionError: assert 1 == 2", "ModuleNotFoundError: No module named 'nope'"],
      at: "tests/test_a.py:5",
      testName: "TestCart.test_sum",
    },
    {
      name: "unittest",
      text: `FAIL: test_vat (tests.test_tax.TaxTest.test_vat)
------
Traceback (most recent call last):
  File "/app/tests/test_tax.py", line 5, in test_vat
    self.assertEqual(0, 20)
AssertionError: 0 != 20`,
      headlines: ["AssertionError: 0 != 20"],
      at: "/app/tests/test_tax.py:5",
      testName: "TaxTest.test_vat",
    },
  ])("$name", check);
});

describe("the fallback", () => {
  test.each<Row>([
    { name: "nothing", text: " \n", headlines: ["(no message)"] },
    { name: "prose", text: "The cart empties after login", headlines: ["The cart empties after login"] },
    { name: "a bare message", text: "KeyError: 'id'", headlines: ["KeyError: 'id'"] },
    { name: "a host and port", text: "cannot reach db.acme.com:5432", headlines: ["cannot reach db.acme.com:5432"] },
    {
      name: "an unknown compiler among chatter",
      text: "INFO 0 errors\n/home/a/My Shop/main.zig:4:9: error: unused local\nmake: *** [all] Error 1",
      headlines: ["error: unused local"],
      at: "/home/a/My Shop/main.zig:4",
    },
    {
      name: "a place above the message",
      text: "./app/(pro)/[id]/page.tsx:9:11\nType error: 'Page' is not a component.",
      headlines: ["Type error: 'Page' is not a component."],
      at: "app/(pro)/[id]/page.tsx:9",
      language: "typescript",
    },
  ])("$name", check);
});
