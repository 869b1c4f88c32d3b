import { expect, test } from "vitest";
import { newPage } from "../accounts/support/chromium.ts";
import { repository } from "../support/projects.ts";
import { proxyFor, site } from "./proxied.ts";

/** Opens a page that runs `code` as the project's app.js. */
async function run(context, code: string, options = {}) {
  const html = '<!doctype html><body><script type="module" src="/app.js"></script>';
  const { origin } = await site({ "/": html, "/app.js": code, "/next": "<p>" });
  const proxy = await proxyFor(repository({ files: { "public/app.js": code } }), origin);
  const page = await newPage(context, options);
  await page.goto(proxy.origin);
  return { proxy, page, texts: (kind: string) => proxy.matching(kind).map(({ text }) => text) };
}

test("values are rendered within bounds, and none of the page's code is run for it", async (context) => {
  const { proxy, texts } = await run(
    context,
    `let runs = 0;
const loop = { get secret() { runs++; }, toString() { runs++; } };
loop.self = loop;
const { proxy, revoke } = Proxy.revocable({}, {});
revoke();
console.log(loop, proxy);
console.log(new Array(1e9), "x".repeat(1e7).length, { text: "y ".repeat(1e7) });
console.info("%c%s has %d", "color: red", "Cart", 2, new Map([["a", new Set([1n])]]), document.body, new Date(0));
console.error("Saving failed:", new Error("Outer", { cause: new TypeError("Inner") }), "again");
console.assert(true, "Silent");
console.log(new (class Odd extends Error { get message() { runs++; } })().name, { a: { b: { c: { d: 1 } } } });
console.log(runs, console.log.name, document.scripts.length);`,
  );
  await proxy.signal("load");
  const [loop, huge, formatted, error, deep, unchanged] = texts("console");
  expect(loop).toBe("{secret: [Getter], toString: [Function toString], self: [Circular]} [unreadable]");
  expect(huge).toMatch(/… 999999980 more\] 10000000 \{text: "(y ){100}…"\}$/);
  expect(formatted).toBe('Cart has 2 Map {"a" => Set {1n}} <body> 1970-01-01T00:00:00.000Z');
  expect(error).toMatch(
    /^Saving failed: Error: Outer\n {4}at public\/app.js:9:\d+\nCaused by: TypeError: Inner\n.*\nagain$/,
  );
  expect(deep).toBe("Error {a: {b: {c: [Object]}}}");
  expect(unchanged).toBe("0 log 1");
});

test("failed requests are reported, and the page sees what it would have", async (context) => {
  const { proxy, texts } = await run(
    context,
    `console.log((await fetch(new Request("/gone?key=1", { method: "PUT" }))).status);
await fetch("/next", { signal: AbortSignal.abort() }).catch((error) => console.log(error.name));
const request = new XMLHttpRequest();
request.open("get", "/old#part");
await new Promise((resolve) => { request.onload = resolve; request.send(); });
await new Promise((resolve) => document.body.append(Object.assign(new Image(), { src: "/logo.png?s=1", onerror: resolve })));
fetch("/next", { integrity: "sha256-AAAA" });`,
  );
  expect(await proxy.signal("rejection", "Failed to fetch")).toMatchObject({ file: "public/app.js", line: 7 });
  expect(texts("console")).toEqual(["404", "AbortError"]);
  expect(proxy.matching("request").map(({ text, line }) => [text.split("\n")[0], line])).toEqual([
    ["PUT http://localhost/gone 404", 1],
    ["GET http://localhost/old 404", 5],
    [expect.stringMatching(/ http:\/\/localhost\/logo.png( 404)?$/), undefined],
    ["GET http://localhost/next net::ERR_FAILED", 7],
  ]);
});

test("what a page says as it leaves arrives once, and in order", async (context) => {
  const { proxy, page, texts } = await run(context, 'addEventListener("pagehide", () => console.log("Leaving"));');
  await page.evaluate('for (let n = 0; n < 20; n++) console.log(n); location.href = "/next"');
  await proxy.signal("load", "/next");
  await proxy.signal("console", "Leaving");
  expect(texts("console")).toEqual([...Array(20).keys(), "Leaving"].map(String));
});

test("a flood of logging is cut short, says so, and does not hide an error", async (context) => {
  const { proxy, texts } = await run(
    context,
    'for (let n = 0; n < 3000; n++) console.log(n);\nqueueMicrotask(() => { throw "Out of stock"; });',
  );
  await proxy.signal("console", "left out 2000 ");
  expect(texts("console").slice(0, -1)).toEqual([...Array(1000).keys()].map(String));
  expect(await proxy.signal("error", "Uncaught Out of stock")).toMatchObject({ file: "public/app.js", line: 2 });
});

test.for([
  ["Chrome/140 Dejabug/1", "automation"],
  ["Chrome-Lighthouse", "automation"],
  ["Chrome/140 Electron/38.0", "webview"],
])("the user agent %s is the source %s", async ([userAgent, source], context) => {
  const { proxy } = await run(context, "", { userAgent });
  expect((await proxy.signal("load")).source).toBe(source);
});
