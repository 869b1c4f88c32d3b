import { once } from "node:events";
import * as zlib from "node:zlib";
import { expect, test } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { startPageProxy } from "../../src/relay/page/proxy.ts";
import { openRoot } from "../../src/relay/root.ts";
import { newPage } from "../accounts/support/chromium.ts";
import { scratch } from "../support/projects.ts";
import { ask, listen, NAVIGATION, open, proxyFor, reporter, site } from "./proxied.ts";

const TAG = /<script src="\/__dejabug\/capture.js" nonce="\w+"><\/script>/;
const HTML = { "content-type": "text/html" };
const before = async (server) => proxyFor(scratch(), (await server).origin);

test.for([
  '<!DOCTYPE html>\r\n<html lang="a>b">\n<head data-x>§\n<title>é</title>',
  "\ufeff<!-- <head> --><!doctype html>§<header>é</header>",
  '<?xml version="1.0"?><!doctype html><html>§<script>"<head>"</script>',
  "§<p>No doctype",
  "<!doctype html>§",
])("the script goes first in %j, even a byte at a time", async (marked) => {
  const text = marked.replace("§", "");
  const wide = Buffer.from(`\ufeff${text.replace("\ufeff", "")}`, "utf16le");
  const { origin } = await before(
    listen(async ({ url }, response) => {
      response.writeHead(200, HTML);
      for (const byte of url === "/wide" ? wide : Buffer.from(text))
        await new Promise((resolve) => response.write(Buffer.of(byte), () => setTimeout(resolve)));
      response.end();
    }),
  );
  expect((await ask(origin)).text.replace(TAG, "§")).toBe(marked);
  const utf16 = (await ask(`${origin}/wide`)).bytes.toString("utf16le");
  expect(utf16.replace(TAG, "§")).toBe(`\ufeff${marked.replace("\ufeff", "")}`);
});

test.for([
  ["identity", undefined],
  ["gzip", zlib.createGzip],
  ["deflate", zlib.createDeflate],
  ["deflate", zlib.createDeflateRaw],
  ["br", zlib.createBrotliCompress],
])("a page in %s is shown as it streams, in its own charset", async ([encoding, compressor], context) => {
  let finish: () => void;
  const proxy = await before(
    listen((_, response) => {
      response.writeHead(200, { "content-type": "text/html; charset=windows-1252", "content-encoding": encoding });
      const body = compressor?.() ?? response;
      if (compressor) body.pipe(response);
      body.write('<!doctype html><body><script>console.log("Caf\xe9", document.compatMode)</script>', "latin1");
      body.flush?.();
      finish ??= () => body.end("<p>The rest");
    }),
  );
  const page = await newPage(context);
  const response = await page.goto(proxy.origin, { waitUntil: "commit" });
  expect((await proxy.signal("console")).text).toBe("Café CSS1Compat");
  finish();
  expect(await page.textContent("p")).toBe("The rest");
  expect(response.headers()["content-encoding"]).toBe(encoding);
});

test("other bodies, and HTML that a page fetches, pass untouched", async () => {
  const packed = zlib.gzipSync("export default 1;");
  const { origin } = await before(site({ "/a.js": packed, "/part": packed }, { "content-encoding": "gzip" }));
  const fetching = { "sec-fetch-mode": "cors", "sec-fetch-dest": "empty" };
  for (const path of ["/a.js", "/part"]) expect((await ask(origin + path, fetching)).bytes).toEqual(packed);
});

test("server-sent events come as they are sent, and end when the page leaves", async () => {
  const { server, origin } = await listen((_, response) =>
    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders(),
  );
  const proxy = await proxyFor(scratch(), origin);
  const [[, sending], receiving] = await Promise.all([once(server, "request"), open(proxy.origin, {})]);
  sending.write("data: 1\n\n");
  expect(String(await once(receiving, "data"))).toBe("data: 1\n\n");
  receiving.destroy();
  await once(sending, "close");
});

test("redirects and cookies lead back to the proxy, and bodies arrive", async () => {
  const { origin } = await before(
    listen(async (request, response) => {
      const location = request.url === "/out" ? "https://login.example/a" : `http://${request.headers.host}/next?a=1`;
      response.writeHead(303, { location, "set-cookie": ["a=1; Domain=127.0.0.1; HttpOnly", "b=2"] });
      response.end(Buffer.concat(await request.toArray()));
    }),
  );
  const { headers, text } = await ask(origin, {}, "name=x");
  expect([text, headers.location, headers["set-cookie"]]).toEqual([
    "name=x",
    `${origin}/next?a=1`,
    ["a=1; HttpOnly", "b=2"],
  ]);
  expect((await ask(`${origin}/out`)).headers.location).toBe("https://login.example/a");
});

test("a page revalidates, unless the browser's copy has no script", async () => {
  const { origin } = await before(
    listen(({ headers }, response) => {
      const own = { ...HTML, etag: '"v1"', "content-security-policy": "default-src 'none'" };
      response.writeHead(headers["if-none-match"] === '"v1"' ? 304 : 200, own).end("<p>");
    }),
  );
  const { etag, "content-security-policy": policy } = (await ask(origin)).headers;
  expect(await ask(origin, { ...NAVIGATION, "if-none-match": etag })).toMatchObject({
    status: 304,
    headers: { etag, "content-security-policy": policy },
  });
  expect((await ask(origin, { ...NAVIGATION, "if-none-match": '"v1"' })).text).toMatch(TAG);
});

test.for([
  "default-src 'none'; script-src 'unsafe-inline'",
  "script-src 'nonce-abc' 'strict-dynamic'; connect-src https://api.example",
  "script-src 'nonce-abc', connect-src 'none'",
])("under the policy %s, capture works and the page is still bound", async (policy, context) => {
  const script = `<script nonce="abc">fetch("/api").catch(() => console.log("Blocked"))</script>`;
  const tag = `<meta http-equiv="Content-Security-Policy" content="${policy.replace(",", ";")}">`;
  const browser = (await newPage(context)).context().browser();
  for (const server of [site({ "/": script }, { "content-security-policy": policy }), site({ "/": tag + script })]) {
    const proxy = await before(server);
    const page = await browser.newPage();
    await page.goto(proxy.origin);
    expect((await proxy.signal("console")).text).toBe("Blocked");
    await page.close();
  }
});

test("it shows a page while there is no dev server, which turns into the site", async (context) => {
  const proxy = await proxyFor();
  const page = await newPage(context);
  expect((await page.goto(proxy.origin)).status()).toBe(503);
  const { server, origin } = await site({ "/": "<p>The shop" });
  proxy.upstream = origin;
  await page.getByText("The shop").waitFor();
  server.close().closeAllConnections();
  expect((await ask(proxy.origin)).text).toContain(`The dev server at ${origin} does not answer (ECONNREFUSED)`);
});

test("only its own pages' Origin becomes the dev server's, and a foreign Host is refused", async () => {
  const seen = ({ headers }) => `${headers.host} ${headers.origin}`;
  const { server, origin: upstream } = await listen((request, response) => response.end(seen(request)));
  new WebSocketServer({ server }).on("connection", (socket, request) => socket.send(seen(request)));
  const { origin } = await proxyFor(scratch(), upstream);
  const overSocket = async (headers) => String((await once(new WebSocket(origin, { headers }), "message"))[0]);

  for (const [sent, arrives] of [[origin, upstream], ["https://other.example"], ["http://localhost:1"], ["null"]]) {
    const expected = `${new URL(upstream).host} ${arrives ?? sent}`;
    expect((await ask(origin, { origin: sent }, "")).text).toBe(expected);
    expect(await overSocket({ origin: sent })).toBe(expected);
  }
  for (const host of ["other.example", "localhost.other.example"]) {
    for (const path of ["/", "/__dejabug/capture.js"]) expect((await ask(origin + path, { host })).status).toBe(403);
    await expect(overSocket({ host })).rejects.toThrow("403");
  }
});

test("a foreign page can neither read the token nor report", async (context) => {
  const proxy = await before(site({ "/": "<p>Ours" }, { "access-control-allow-origin": "*" }));
  const page = await newPage(context);
  await page.goto((await site({ "/": "<p>Theirs" })).origin.replace("127.0.0.1", "localhost"));
  const script = `${proxy.origin}/__dejabug/capture.js`;
  await expect(page.addScriptTag({ url: script })).rejects.toThrow();
  await expect(page.evaluate((url) => fetch(url), script)).rejects.toThrow("Failed to fetch");

  const report = await reporter(proxy.origin);
  for (const headers of [{ origin: "http://localhost:1" }, { origin: "null" }, { "x-dejabug-token": "0".repeat(48) }])
    expect((await report(["Foreign"], headers)).status).toBe(403);
  expect((await report(["Own"])).status).toBe(200);
  expect(proxy.signals.map(({ text }) => text)).toEqual(["Own"]);
});

test("reports are bounded in size and rate", async () => {
  const proxy = await proxyFor();
  const report = await reporter(proxy.origin);
  expect((await report(Array(40).fill("x".repeat(7_000)))).status).toBe(413);
  expect((await report(Array(101).fill("x"))).status).toBe(400);
  expect(proxy.signals).toEqual([]);
  const burst = () => Promise.all(Array.from({ length: 30 }, async () => (await report(Array(100).fill("x"))).status));
  await expect.poll(burst).toContain(429);
});

test("a port in use is named", async () => {
  const { port } = (await site({})).server.address();
  const starting = startPageProxy({ root: await openRoot(scratch()), port, upstream: () => undefined, onSignal() {} });
  await expect(starting).rejects.toThrow(`port ${port}: it is in use`);
});
