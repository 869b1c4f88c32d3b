import { describe, expect, test } from "vitest";
import { toLanguage } from "../../../src/core/errors/language.ts";
import { toPlainPath } from "../../../src/core/errors/paths/plain-path.ts";
import { recognise } from "../../../src/core/errors/recognise.ts";

const signatureOf = (text: string) => recognise(text).errors[0].signature;
const thrown = (message: string, frames = ["load (/app/src/a.js:1:1)"]) =>
  [`Error: ${message}`, ...frames.map((frame) => `    at ${frame}`)].join("\n");

describe("messages", () => {
  test.each([
    ["order 12 not found", "order 99817 not found"],
    ["order 404 not found", "order 7 not found"],
    ["no job 4c97daf6-0503-42dd-b7ca-a0c305abd23e", "no job b438b9d4-bc6e-4178-b104-05af8c25fc51"],
    ["no customer cus_Nf3kqwPzLm81Ab", "no customer cus_rskMIQgggVlILa"],
    ["late at 2026-01-02T03:04:05Z by 500ms", "late at 2027-11-12T13:14:15.161Z by 3.5 s"],
    ["ana@example.com is taken", "kim.lee@example.org is taken"],
    ["connect ECONNREFUSED 127.0.0.1:5432", "connect ECONNREFUSED ::1:5432"],
    ["listen EADDRINUSE 127.0.0.1:41234", "listen EADDRINUSE 127.0.0.1:50001"],
    ["open '/Users/kim/My Projects/shop/a.json'", String.raw`open 'C:\Users\ana\shop\a.json'`],
    ["open /tmp/tmpa8x_k2.csv", "open /tmp/tmpzzqwer.csv"],
    ["Cannot read property 'id' of undefined", "Cannot read properties of undefined (reading 'id')"],
    ["no file caf\u00e9.txt here", "no\u00a0file cafe\u0301.txt\u00a0here"],
    ["missing keys: name, price", "missing keys: price, name"],
    ['invalid input syntax for type integer: "abc"', 'invalid input syntax for type integer: "n/a"'],
    ["pod api-7d9c6b5f48-xkqzt is not ready", "pod api-5f6d7c8b9d-bcwnm is not ready"],
    ["no attribute 'nme'", "no attribute 'nme'. Did you mean: 'name'?"],
  ])("%s is %s", (a, b) => expect(signatureOf(thrown(a))).toBe(signatureOf(thrown(b))));

  test.each([
    ["Cannot find module './a'", "Cannot find module './b'"],
    ["sha1 is not defined", "sha256 is not defined"],
    ["toBase64Url is not a function", "toBase32Hex is not a function"],
    ["failed with status 401", "failed with status 500"],
    ["404 Not Found", "410 Not Found"],
    ["connect ECONNREFUSED 127.0.0.1:5432", "connect ECONNREFUSED 127.0.0.1:6379"],
    ["exit code 1", "exit code 137"],
    ["Cannot GET /api/users", "Cannot GET /admin/users"],
    ["scandir '/app/uploads'", "scandir '/app/cache'"],
  ])("%s is not %s", (a, b) => expect(signatureOf(thrown(a))).not.toBe(signatureOf(thrown(b))));
});

test("a library's code tells apart errors that share a message", () => {
  const coded = (code: string) => signatureOf(`${thrown("Request failed")} {\n  code: '${code}'\n}`);
  expect(coded("ETIMEDOUT")).not.toBe(coded("ECONNRESET"));
});

describe("frames", () => {
  const signed = (...frames: string[]) => signatureOf(thrown("boom", frames));

  test("the checkout's own folder never counts", () => {
    expect(signed("go (/app/index.js:1:1)")).toBe(signed("go (/home/ana/src/shop-2/index.js:1:1)"));
  });

  test("a folder inside the project does", () => {
    expect(signed("go (/app/src/orders/index.js:1:1)")).not.toBe(signed("go (/app/src/users/index.js:1:1)"));
  });

  test("dependencies and receivers do not", () => {
    expect(signed("x (/app/node_modules/a/b.js:1:1)", "Object.go (/app/a.js:1:1)")).toBe(signed("go (/app/a.js:1:1)"));
  });

  test("a bug in the source is one bug, whichever runner and test reach it", () => {
    const vitest = " FAIL  a.test.ts > sums\nError: boom\n ❯ go src/a.js:4:3\n ❯ a.test.ts:2:1";
    expect(signatureOf(vitest)).toBe(signed("go (/app/src/a.js:1:1)"));
  });

  test("every part says whether it counted", () => {
    const { parts, signature } = recognise(thrown("boom")).errors[0];
    expect(signature).toMatch(/^v2:[\da-f]{32}$/);
    expect(parts.filter((part) => part.counted).map((part) => part.value)).toEqual(["boom", "a.js", "load"]);
    expect(parts).toContainEqual(expect.objectContaining({ name: "line", counted: false }));
  });
});

test.each([
  ["file:///C:/My%20Shop/a.ts", "C:/My Shop/a.ts"],
  ["webpack-internal:///(rsc)/./app/page.tsx", "app/page.tsx"],
  ["webpack://shop/./src/a.js?abcd", "src/a.js"],
  ["http://localhost:5173/src/App.vue?t=17", "src/App.vue"],
  ["http://localhost:5173/@fs/home/a/b.ts", "/home/a/b.ts"],
  ["/app/100%.js", "/app/100%.js"],
  ["file:///app/a%00.js", "/app/a.js"],
])("the plain path of %s", (spelling, path) => expect(toPlainPath(spelling)).toBe(path));

test("a language hint is never an error", () => {
  expect(["Python", "auto", "cobol", undefined].map(toLanguage)).toEqual(["python", undefined, undefined, undefined]);
});
