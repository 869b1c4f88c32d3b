import { once } from "node:events";
import { expect, inject, test } from "vitest";
import { oauthAt } from "../accounts/support/oauth.ts";
import { post } from "../fuzz/support.ts";
import { fakeRelay } from "../support/fake-relay.ts";
import { newUser } from "../support/users.ts";
import { newAddress, person, visitor } from "../support/visitor.ts";

const nested = (levels: number) => JSON.parse("[".repeat(levels) + "]".repeat(levels));

test("a body may be nested 100 levels deep, and no more", async () => {
  const dev = await newUser();
  const ping = (levels: number) =>
    post(dev, "/mcp", { jsonrpc: "2.0", id: 1, method: "ping", params: { padding: nested(levels - 2) } });
  expect((await ping(100)).status).toBe(200);
  expect(await ping(101)).toMatchObject({ status: 413, error: { message: expect.stringContaining("100 levels") } });
});

test("a relay's answer that is too deep fails the call, and one that is too long closes the socket", async () => {
  const dev = await newUser();
  const { socket, nextAsk, reply } = await fakeRelay(dev);
  const refusal = dev.fail("read_file", { path: "a" });
  reply(await nextAsk(), nested(101));
  expect(await refusal).toMatchObject({ code: "too_large", message: expect.stringContaining("100 levels") });

  socket.send("x".repeat(1024 * 1024 + 1));
  expect((await once(socket, "close")).join(" ")).toMatch(/^4400 .* 1 MB/);
});

test("OAuth's bodies are refused past their sizes", async () => {
  const oauth = oauthAt();
  const tooLarge = (limit: string) => ({ status: 413, error_description: expect.stringContaining(limit) });
  expect(await oauth.register({ padding: "x".repeat(8_192) })).toMatchObject(tooLarge("8 KB"));
  expect(await oauth.post("/oauth/token", { padding: "x".repeat(16_384) })).toMatchObject(tooLarge("16 KB"));
});

test.each([
  [{ redirect_uris: Array(21).fill("http://127.0.0.1/a") }, "20"],
  [{ redirect_uris: [`http://127.0.0.1/${"a".repeat(1_000)}`] }, "1000"],
  [{ jwks: { keys: Array(11).fill({ kty: "EC" }) } }, "10"],
])("client metadata past a limit is refused: %#", async (metadata, limit) => {
  expect(await oauthAt().register(metadata)).toMatchObject({
    status: 400,
    error_description: expect.stringContaining(limit),
  });
});

test("a dashboard form is refused past 256 KB", async () => {
  const page = await (await person()).open("/w/private/settings/keys");
  expect(await page.press("Create key", { name: "x".repeat(262_144) })).toMatchObject({
    status: 413,
    text: expect.stringContaining("256 KB"),
  });
});

test.each([
  ["POST", "/oauth/device", 30],
  ["GET", "/sign-in", 300],
  ["POST", "/oauth/token", 600],
])("%s %s takes %i requests a minute from one address", async (method, path, limit) => {
  const headers = newAddress();
  const send = () => visitor(inject("gateway").url).open(path, { method, headers });
  const answers = [];
  // Up to twice the limit, in case a busy machine lets the minute turn over.
  while (answers.length <= 2 * limit && answers.at(-1)?.status !== 429)
    answers.push(...(await Promise.all(Array.from({ length: 10 }, send))));
  expect(answers.filter(({ status }) => status !== 429).length).toBeGreaterThanOrEqual(limit);
  expect(answers.at(-1).text).toContain("too many attempts");
  expect(Number(answers.at(-1).headers.get("Retry-After"))).toBeGreaterThan(0);
});

test.each([
  ["debug_error", { errorText: "x", codeSnippet: "x".repeat(50_001) }, "50000"],
  ["debug_error", { errorText: "x", project: "x".repeat(201) }, "200"],
  ["read_file", { path: "x".repeat(4_097) }, "4096"],
  ["report_outcome", { debugLogId: "x", result: "failed", finalFix: "x".repeat(4_001) }, "4000"],
  ["debug_probe", { command: "x".repeat(8_001) }, "8000"],
  ["debug_probe", { command: "x", timeoutMs: 600_001 }, "600000"],
  ["debug_probe", { command: "x", probes: Array(11).fill({ file: "a", line: 1 }) }, "10"],
  ["debug_verify", { command: "x", edits: Array(41).fill({ file: "a", old_string: "a", new_string: "b" }) }, "40"],
  ["evaluate", { expression: "x".repeat(2_001) }, "2000"],
  ["resume", { timeoutMs: 45_001 }, "45000"],
  ["debug_visual", { action: "screenshot", width: 3_841 }, "3840"],
  ["start_debug_session", { title: "x", tags: Array(51).fill("a") }, "50"],
])("%s names the argument's limit: %#", async (tool, args, limit) => {
  expect(await (await newUser()).fail(tool, args)).toMatchObject({
    code: "invalid_argument",
    message: expect.stringContaining(limit),
  });
});
