import { describe, test } from "vitest";
import { check, type Row } from "./rows.ts";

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
    {
      name: "jest, on a dependency that it cannot parse",
      text: `  ● Test suite failed to run

    Jest encountered an unexpected token

    Details:

    /app/node_modules/@shop/kit/index.js:1
    export const a = 1;
    ^^^^^^

    SyntaxError: Unexpected token 'export'

      at Object.require (a.test.js:1:1)`,
      headlines: ["SyntaxError: Unexpected token 'export' (in @shop/kit)"],
      at: "a.test.js:1",
    },
    {
      name: "Deno",
      text: `error: Uncaught (in promise) TypeError: no total
  return sum(o);
         ^
    at total (file:///app/cart.ts:5:10)`,
      headlines: ["TypeError: no total"],
      at: "/app/cart.ts:5",
      language: "typescript",
    },
    {
      name: "deno test",
      text: `sums => ./a.test.ts:1:6
error: Error: no total
    at file:///app/a.test.ts:2:9`,
      headlines: ["Error: no total"],
      at: "/app/a.test.ts:2",
      testName: "sums",
      language: "typescript",
    },
    {
      name: "deno check",
      text: `TS2304 [ERROR]: Cannot find name 'x'.
x;
^
    at file:///app/a.ts:2:1`,
      headlines: ["TS2304: Cannot find name 'x'."],
      at: "/app/a.ts:2",
      language: "typescript",
    },
    {
      name: "bun test",
      text: `4 |   expect(1).toBe(2);
                ^
error: expect(received).toBe(expected)

Expected: 2

      at <anonymous> (/app/a.test.ts:4:13)
(fail) cart > sums [4.08ms]`,
      headlines: ["expect(received).toBe(expected)"],
      at: "/app/a.test.ts:4",
      testName: "cart > sums",
      language: "typescript",
    },
    {
      name: "Playwright",
      text: `  1) [firefox] › e2e/a.spec.ts:2:1 › cart › pays ───

    Test timeout of 30000ms exceeded.

    Error: locator.click: Test timeout of 30000ms exceeded.
    Call log:
      - waiting for locator('#pay')

        at /app/e2e/a.spec.ts:4:26

  1 failed`,
      headlines: ["Error: locator.click: Test timeout of 30000ms exceeded."],
      at: "/app/e2e/a.spec.ts:4",
      testName: "cart > pays",
      language: "typescript",
    },
    {
      name: "Cypress",
      text: `  1 failing

  1) cart
       pays:
     AssertionError: Expected to find element: \`#pay\`, but never found it.
      at get (http://localhost:3000/__cypress/runner/cypress_runner.js:9:1)
      at Context.eval (webpack://shop/./cypress/e2e/cart.cy.js:4:7)`,
      headlines: ["AssertionError: Expected to find element: `#pay`, but never found it."],
      at: "cypress/e2e/cart.cy.js:4",
      testName: "cart > pays",
      language: "javascript",
    },
    {
      name: "AVA",
      text: `  ✘ [fail]: sums
  ─

  sums

  test/a.js:3

   3:   t.true(false);

  Value is not \`true\`:

  false

  › file://test/a.js:3:5

  ─

  1 test failed`,
      headlines: ["Value is not `true`: false"],
      at: "test/a.js:3",
      testName: "sums",
      language: "javascript",
    },
    {
      name: "Jasmine",
      text: `Failures:
1) cart sums
  Message:
    Expected 1 to be 2.
  Stack:
        at <Jasmine>
        at UserContext.<anonymous> (/app/spec/a.js:2:13)

1 spec, 1 failure`,
      headlines: ["Expected 1 to be 2."],
      at: "/app/spec/a.js:2",
      testName: "cart sums",
      language: "javascript",
    },
    {
      name: "Babel's complaint, under a stack of its own",
      text: `SyntaxError: /app/src/a.js: Missing semicolon. (2:4)

> 2 | let a b;
    |     ^
    at raise (/app/node_modules/@babel/parser/lib/index.js:3:1)`,
      headlines: ["Missing semicolon"],
      at: "/app/src/a.js:2",
      language: "javascript",
    },
    {
      name: "Lightning CSS",
      text: `SyntaxError: Invalid selector
    at bundle (/app/node_modules/lightningcss/node/index.js:5:1) {
  fileName: 'a.css',
  loc: { line: 2, column: 3 }
}`,
      headlines: ["SyntaxError: Invalid selector"],
      at: "a.css:2",
      language: "css",
    },
    {
      name: "Prisma",
      text: `PrismaClientKnownRequestError:
Invalid \`prisma.user.create()\` invocation in
/app/src/a.ts:12:30

→ 12 await prisma.user.create(
Unique constraint failed on the fields: (\`email\`)
    at handle (/app/node_modules/@prisma/client/runtime/library.js:1:2)
    at async join (/app/src/a.ts:12:3)`,
      headlines: ["PrismaClientKnownRequestError: user.create(): Unique constraint failed on the fields: (`email`)"],
      at: "/app/src/a.ts:12",
      language: "typescript",
    },
    {
      name: "React's component stack",
      text: `Warning: Each child in a list should have a unique "key" prop.
    at li
    at List (http://localhost:5173/src/List.jsx:7:3)
    at div`,
      headlines: ['Warning: Each child in a list should have a unique "key" prop.'],
      at: "src/List.jsx:7",
      language: "javascript",
    },
    {
      name: "stylelint",
      text: `a.css
  2:3  ✖  Unknown property "colr"  property-no-unknown`,
      headlines: ['property-no-unknown: Unknown property "colr"'],
      at: "a.css:2",
      language: "css",
    },
  ])("$name", check);
});
