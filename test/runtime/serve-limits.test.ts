import { appendFileSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { ANSWER_CHARS } from "../../src/gateway/mcp/tools/shared/present.ts";
import { noteStoppedErrors } from "../../src/gateway/services/memory/outcomes.ts";
import { describeStatus } from "../../src/gateway/services/runtime/capture.ts";
import { joinIntoBlocks } from "../../src/gateway/services/runtime/events.ts";
import { Capture } from "../../src/relay/capture/capture.ts";
import { openRoot } from "../../src/relay/root.ts";
import { newPage } from "../accounts/support/chromium.ts";
import { runCli } from "../support/cli.ts";
import { repository, SHOP, scratch } from "../support/projects.ts";
import { proxyFor, reporter, site } from "./proxied.ts";
import { eventually, serving } from "./serving.ts";

const STAY = ["sleep", "120"];
const TOKEN = `ghp_${"aB3dE6gH9jK2".repeat(3)}`;
const textsOf = ({ events }) => events.map(({ text }) => text);

test("--log refuses a file of secrets, and a link that leads out of the project", async () => {
  const [cwd, outside] = [repository({ files: { ...SHOP, ".env": "A=1\n" } }), scratch()];
  for (const name of ["notes.txt", ".env"]) writeFileSync(join(outside, name), "private\n");
  symlinkSync(join(outside, "notes.txt"), join(cwd, "out.log"));
  symlinkSync(join(outside, ".env"), join(outside, "env.log"));
  for (const [log, said] of [
    [".env", "holds secrets"],
    ["out.log", "leads outside"],
    [join(outside, "env.log"), "holds secrets"],
  ])
    expect(await runCli(["serve", "--log", log, "--", "true"], { cwd })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(said),
    });
});

test.skipIf(process.platform !== "linux")("a log that becomes such a link is no longer read", async () => {
  const root = repository({ files: { "src-tauri/tauri.conf.json": '{"identifier":"com.acme.shop"}' } });
  const data = scratch();
  const [notes, last, tauri] = ["notes.txt", "last.log", "com.acme.shop/logs/shop.log"].map((name) => join(data, name));
  mkdirSync(join(tauri, ".."), { recursive: true });
  for (const path of [notes, last, tauri]) writeFileSync(path, "private\n");
  const flags = ["--log", "api.log", "--log", last];
  const server = await serving(root, STAY, { flags, env: { XDG_DATA_HOME: data } });
  rmSync(tauri);
  for (const path of [tauri, join(root, "api.log")]) symlinkSync(notes, path);
  // The second line is read in a later round than the first, so every file has had its turn.
  for (const line of ["one", "two"]) {
    appendFileSync(last, `${line}\n`);
    await eventually(async () => expect(textsOf(await server.drain({ after: 0 }))).toContain(line));
  }
  expect(textsOf(await server.drain())).toEqual(["one", "two"]);
});

test("a file that an error names is redacted once its address is decoded", async () => {
  const root = repository();
  const capture = new Capture(await openRoot(root));
  const text = `GET asset://localhost/${encodeURIComponent(`${root}/`)}${TOKEN.replace("_", "%5F")} failed: 403`;
  capture.signal({ source: "webview", kind: "request", level: "error", text, from: "/" });
  expect((await capture.status(undefined)).errors[0].names).toEqual({ path: "[REDACTED]", exists: false });
});

test("a page of many short events fits an answer, so none is drained and then cut", async () => {
  const capture = new Capture(await openRoot(repository()));
  const request = { source: "browser", kind: "request", level: "error", from: "/shop/products/all" } as const;
  for (let at = 0; at < 200; at++)
    capture.signal({ ...request, text: `GET /${at} 404`, file: "src/cart.mjs", line: 2 });
  const { events, remaining } = capture.events.read({ reader: "agent", limit: 100, chars: 5_000 });
  expect(JSON.stringify(joinIntoBlocks(events)).length).toBeLessThan(ANSWER_CHARS / 2);
  expect(events.length + remaining).toBe(200);
});

test("a credential that the page cuts short is not left in part", async (context) => {
  const cutAt = (chars: number) => `${JSON.stringify(`${" ".repeat(chars - 30)}${TOKEN}`)}`;
  const script = `console.log({ note: ${cutAt(200)} }); console.log(${cutAt(4_000)}); throw new Error(${cutAt(2_000)})`;
  const proxy = await proxyFor(scratch(), (await site({ "/": `<script>${script}</script>` })).origin);
  await (await newPage(context)).goto(proxy.origin);
  await proxy.signal("load");
  const leaks = proxy.signals.map(({ kind, text }) => `${kind} ${text.includes("aB3dE6")}`);
  expect(leaks).toEqual(["console false", "console false", "error false", "load false"]);
});

test("a frame does not tell what is behind a link that leads out of the project", async () => {
  const [root, outside] = [repository(), scratch()];
  writeFileSync(join(outside, "there.js"), "");
  symlinkSync(outside, join(root, "link"));
  const proxy = await proxyFor(root, (await site({})).origin);
  const report = await reporter(proxy.origin);
  await report([`Error: No\n    at ${proxy.origin}/@fs${root}/link/there.js:1:1`]);
  expect(proxy.signals[0].file).toBeUndefined();
});

test("a line that only resembles a frame does not stall the proxy", async () => {
  const proxy = await proxyFor(scratch(), (await site({})).origin);
  const line = `at ${" (eval at ".repeat(50)}${"(a://".repeat(100)}${":1:1)".repeat(190)}:1`;
  const report = await reporter(proxy.origin);
  expect((await report(Array(30).fill(Array(4).fill(line).join("\n")))).status).toBe(200);
  expect(proxy.signals).toHaveLength(30);

  const call = "(eval at run (eval at start (http://cdn.example/(app)/a.js:2:3), <anonymous>:1:1), <anonymous>:1:1)";
  await report([`Error: No\n    at total ${call}`]);
  expect(proxy.signals[30].text).toBe("Error: No\n    at total (http://cdn.example/(app)/a.js:2:3)");
});

test("a page's path stays in its own field, and out of the workspace's memory", async () => {
  const capture = new Capture(await openRoot(repository()));
  const page = "/reset/ada@example.com";
  capture.signal({ source: "browser", kind: "error", level: "error", text: "TypeError: no", from: page });
  const status = await capture.status(undefined);
  status.errors[0].stopped = { page, at: 1 };
  const watch = vi.fn();
  const env = { PROJECT_MEMORY: { getByName: () => ({ watch }) } };
  const context = { env, scopes: ["memory:write"], workspace: { id: "w" }, user: { id: "u" } };

  const [error] = (await describeStatus(context, {}, [status])).errors;
  expect(error).toMatchObject({ from: page, stopped: expect.not.stringContaining("ada") });
  await noteStoppedErrors(context, "p", status.errors);
  expect(watch).toHaveBeenCalledOnce();
  expect(JSON.stringify(watch.mock.calls)).not.toContain("ada");
});
