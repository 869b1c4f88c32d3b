import { generateKeyPairSync } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { CaptureStatus } from "../../src/core/protocol/capture.ts";
import { Capture } from "../../src/relay/capture/capture.ts";
import { openRoot } from "../../src/relay/root.ts";
import { repository, write } from "../support/projects.ts";
import { eventually } from "./serving.ts";

const STACK = "TypeError: order.coupon is not iterable\n    at total (src/cart.mjs:2:28)";

async function captured() {
  const root = repository();
  const capture = new Capture(await openRoot(root));
  const read = (wanted = {}) => capture.events.read({ reader: "agent", limit: 500, chars: 100_000, ...wanted });
  return {
    root,
    capture,
    read,
    terminal: capture.openSink({ source: "terminal" }),
    texts: (wanted = {}) => read(wanted).events.map(({ text }) => text),
    errors: async (reader?: string) => CaptureStatus.parse(await capture.status(reader)).errors,
    thrown: (text = STACK, kind = "error") =>
      capture.signal({ source: "browser", kind, level: "error", text, from: "/cart" }),
    loaded: (from = "/cart") =>
      capture.signal({ source: "browser", kind: "load", level: "info", text: "Loaded", from }),
  };
}

const numbered = (count: number, line = (at: number) => `line ${at}`) =>
  Array.from({ length: count }, (_, at) => `${line(at)}\n`).join("");

test("lines are what a terminal would be left showing, however they are split", async () => {
  const { terminal, texts } = await captured();
  const printed = "\x1b[32mgreen\x1b[0m\r\n\n10%\r50%\r\x1b[K100%\nspin\x1b[2K\x1b[1Gdone\n\x1bccleared\nlast";
  for (const char of printed) terminal.write(char);
  terminal.end();
  expect(texts()).toEqual(["green", "100%", "done", "cleared", "last"]);
});

test("a line with no end is shown after a pause, once, and an endless one is cut", async () => {
  const { terminal, texts } = await captured();
  terminal.write("Overwrite? (y/n)");
  await eventually(() => expect(texts()).toEqual(["Overwrite? (y/n)"]));
  terminal.write("\n");
  for (let count = 0; count < 200; count++) terminal.write("word ".repeat(10_000));
  for (let count = 0; count < 5_000; count++) terminal.write(`${count === 0 ? "\n" : ""}\r${count} of 4999`);
  terminal.end();
  expect(texts().map((text) => (text.length > 100 ? text.length : text))).toEqual([4_000, "4999 of 4999"]);
});

test("a flood evicts only its own sort, and the reader is told how much", async () => {
  const { terminal, read, thrown, loaded, errors } = await captured();
  loaded();
  thrown();
  terminal.write(`${numbered(30_000)}RangeError: too many\n    at main (main.mjs:1:1)\n${numbered(30_000)}`);
  expect((await errors()).map(({ source, file }) => [source, file])).toEqual([
    ["terminal", "main.mjs"],
    ["browser", undefined],
  ]);

  const first = read({ limit: 3 });
  expect(first.events.map(({ text }) => text)).toEqual(["Loaded", STACK, "line 28000"]);
  expect(first).toMatchObject({ dropped: 58_002, remaining: 2_000 });
  expect(read({ chars: 25 })).toMatchObject({ dropped: 0, events: [{ text: "line 28001" }, { text: "line 28002" }] });
  expect(read({ after: first.next, limit: 1 }).events).toMatchObject([{ text: "line 28001" }]);
  expect(read({ contains: "LINE 29999" })).toMatchObject({ events: [{ text: "line 29999" }], remaining: 0 });
  expect(read().events).toEqual([]);
  expect(read({ reader: "another", sources: ["browser"] })).toMatchObject({ dropped: 0, events: { length: 2 } });
});

test("long lines are bounded by size, and a flood of errors hides no other source's", async () => {
  const { terminal, read, thrown, errors } = await captured();
  thrown();
  const name = (at: number) => [...String(at)].map((digit) => "abcdefghij"[Number(digit)]).join("");
  terminal.write(numbered(20_000, (at) => `src/cart.mjs(2,1): error TS2304: Cannot find name '${name(at)}'.`));
  terminal.write(numbered(1_000, () => "wide ".repeat(600)));
  terminal.end();
  const listed = await errors();
  expect(listed).toHaveLength(20);
  expect(listed.at(-1)).toMatchObject({ source: "browser" });
  expect(read({ contains: "wide", limit: 1 }).remaining).toBeLessThan(175);
});

test("no line of a private key leaves, on any page, even once its header has been evicted", async () => {
  const { terminal, texts } = await captured();
  const pem = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs8", format: "pem" });
  const lines = String(pem).trim().split("\n");
  for (const line of lines) terminal.write(`[api] ${line}\n`);
  terminal.write(numbered(2_000 - 10));
  const pages = Array.from({ length: 11 }, () => texts({ limit: 1 })[0]);
  expect(pages).toEqual([...Array(9).fill("[api] [REDACTED]"), "[api] -----END PRIVATE KEY-----", "line 0"]);
});

test("a credential is not given away by a filter, a pause or a cut", async () => {
  const { capture, terminal, texts } = await captured();
  const token = `ghp_${"aB3dE6gH9jK2".repeat(3)}`;
  terminal.write(`cloning with ${token.slice(0, 25)}`);
  await eventually(() => expect(texts()).toEqual(["cloning with "]));
  terminal.write(`${token.slice(25)}\n${"x ".repeat(1_990)}${token} ${"y ".repeat(2_000)}\n`);
  expect(await capture.waitForEvents("agent", { contains: "ghp_aB" }, 0)).toBe(false);
  expect(texts({ after: 0, contains: "ghp_" })).toEqual([]);
  expect(texts()[0]).toBe("cloning with [REDACTED]");
});

test("one error in the page and the terminal is one entry, and is new to each reader once", async () => {
  const { capture, terminal, thrown, errors } = await captured();
  thrown();
  terminal.write(`${STACK}\n`);
  terminal.end();
  expect(await errors()).toMatchObject([{ count: 2, file: "src/cart.mjs", line: 2, isNew: true }]);
  expect((await capture.status("a")).news).toEqual({ browser: 1, terminal: 3 });
  expect(await capture.status("a")).toMatchObject({ news: {}, errors: [{ isNew: false }] });
  expect(await errors("b")).toMatchObject([{ isNew: true }]);
  thrown();
  expect(await errors("a")).toMatchObject([{ count: 3, isNew: true }]);
});

test("an error has stopped only after a change, a reload of its page and some quiet", async () => {
  const { root, thrown, loaded, errors } = await captured();
  const stopped = async () => (await errors()).find(({ kind }) => kind === "error")?.stopped;
  thrown();
  loaded();
  expect(await stopped()).toBeUndefined();
  write(root, { "src/cart.mjs": "export const total = () => 0;\n" });
  loaded("/other");
  await sleep(1_100);
  expect(await stopped()).toBeUndefined();

  loaded();
  await eventually(async () => expect(await stopped()).toMatchObject({ page: "/cart" }));
  thrown();
  expect(await stopped()).toBeUndefined();
});

test("an error that a broken build has silenced has not stopped", async () => {
  const { root, thrown, loaded, errors } = await captured();
  thrown();
  loaded();
  await errors();
  write(root, { "src/cart.mjs": "export const total = ;\n" });
  thrown("[plugin:vite:oxc] Unexpected token\nsrc/cart.mjs:1:22", "build");
  loaded();
  await sleep(1_100);
  expect((await errors()).map(({ stopped }) => stopped)).toEqual([undefined, undefined]);
});

test("a file that an error names is looked for only inside the root", async () => {
  const { root, thrown, errors } = await captured();
  thrown(`GET asset://localhost/${encodeURIComponent(`${root}/main.mjs`)} failed: 403`, "request");
  thrown(`Error: ENOENT: no such file or directory, open '${root}/data/stock.json'`);
  thrown(`Not allowed to load local resource: file://${root}/../elsewhere.png`);
  expect((await errors()).map(({ names }) => names)).toEqual([
    undefined,
    { path: "data/stock.json", exists: false },
    { path: "main.mjs", exists: true },
  ]);
});
