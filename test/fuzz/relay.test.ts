import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import fc from "fast-check";
import { expect, inject, test } from "vitest";
import WebSocket from "ws";
import { relayUnderTest } from "../support/fake-gateway.ts";
import { fakeRelay } from "../support/fake-relay.ts";
import { repository, trace } from "../support/projects.ts";
import { newUser } from "../support/users.ts";
import { junk, mutated, toJson } from "./mutate.ts";
import { callRaw, expectCause, expectDelivered, fuzz } from "./support.ts";

const change = { file: "main.mjs", old_string: "total", new_string: "sum" };
const names = ["total"];
/** Operations that only read. The relay has no grant, and is given no port, page or command. */
const ASKS = {
  read_file: { path: "src/cart.mjs", startLine: 1, endLine: 2 },
  gather_evidence: {
    ...{ locations: [{ file: "src/cart.mjs", line: 2, folder: "." }], filePath: "main.mjs", cwd: ".", statedLine: 1 },
    ...{ terms: names, maySearch: true },
    inquiry: { files: ["main.mjs"], names, imports: names, npmPackages: names, paths: ["src"], literals: names },
  },
  check_fixes: { fixes: [[change]], cwd: "." },
  file_drift: { files: [{ path: "main.mjs", since: 1 }] },
  find_fix: { diff: "--- a/main.mjs\n+++ b/main.mjs\n@@ -1,1 +1,1 @@\n-old line\n+new line\n" },
  read_variables: { name: "main", frame: 0, path: "order.lines[0]" },
};

/** The built relay, whose pings are answered so that it stays for a long run. */
async function realRelay() {
  const { socket } = await relayUnderTest(repository());
  const replies = new EventEmitter();
  socket.on("message", (data) => {
    if (String(data) === "ping") return socket.send("pong");
    const { id, result } = JSON.parse(String(data));
    replies.emit(`reply ${id}`, result);
  });
  async function ask(operation: string, input: unknown) {
    const id = randomUUID();
    socket.send(toJson({ type: "ask", id, operation, input }));
    return (await once(replies, `reply ${id}`, { signal: AbortSignal.timeout(60_000) }))[0];
  }
  return { socket, ask };
}

test("a relay answers or refuses a damaged request, and outlives messages that it cannot read", async () => {
  const { socket, ask } = await realRelay();
  const asks = Object.entries(ASKS).map(([operation, good]) => mutated(good).map((input) => ({ operation, input })));
  await fuzz(fc.oneof(...asks), 150, async ({ operation, input }) => expectCause((await ask(operation, input)).error));

  const welcome = { type: "welcome", project: { id: "p", name: "p" }, workspace: "w", user: "u", version: "9.0.0" };
  const envelope = { type: "ask", id: "1", operation: "describe_relay", input: {} };
  await fuzz(fc.oneof(mutated(welcome), mutated(envelope), junk), 100, (message) => socket.send(toJson(message)));
  expect(await ask("read_file", ASKS.read_file)).toMatchObject({ ok: true });
});

test("the gateway welcomes a damaged hello, or closes with a reason", async () => {
  const dev = await newUser();
  const hello = {
    ...{ type: "hello", version: "0.3.0", machine: "laptop", instance: "0".repeat(32) },
    folder: { id: "folder", root: "/srv/shop", typedRoot: "/shop" },
    repository: { remote: "example.com/acme/shop#", rootCommit: "c#", folderId: "f#", folderName: "shop#" },
  };
  let serial = 0;
  await fuzz(mutated(hello), 50, async (message) => {
    const socket = new WebSocket(`${inject("gateway").url.replace("http", "ws")}/relay`, { headers: dev.headers });
    await once(socket, "open");
    socket.send(toJson(message).replaceAll('#"', `${++serial}"`));
    const signal = AbortSignal.timeout(20_000);
    const [first, reason] = await Promise.race(["message", "close"].map((event) => once(socket, event, { signal })));
    try {
      if (typeof first === "number") expect(`${first} ${reason}`).toMatch(/^4400 \w+ \w+/);
      else await callRaw(dev, "lookup_error", { errorText: trace() });
    } finally {
      socket.terminate();
    }
  });
});

test.each([
  ["read_file", { path: "main.mjs" }, 30],
  ["debug_error", { errorText: trace().replaceAll("/srv/shop", "/fake") }, 50],
  ["debug_capture", {}, 30],
])("%s outlives a real relay's replies, damaged", async (tool, args, count) => {
  const dev = await newUser();
  const real = await realRelay();
  const { socket } = await fakeRelay(dev);
  let damage = (result) => result;
  socket.on("message", async (data) => {
    if (String(data) === "pong") return;
    // A relay that never pings is dropped after a minute.
    socket.send("ping");
    const { id, operation, input } = JSON.parse(String(data).replaceAll("/fake/", ""));
    const result = await real.ask(operation, input);
    socket.send(toJson({ type: "reply", id, result: damage(result) }));
  });
  const call = (seed: number) => callRaw(dev, tool, tool === "debug_error" ? { ...args, expected: `${seed}` } : args);

  await fuzz(fc.integer(), count, async (seed) => {
    const sent = [];
    damage = ({ value }) => {
      sent.push(...fc.sample(mutated(value ?? null), { seed, numRuns: 1, unbiased: true }));
      return { ok: true, value: sent.at(-1) };
    };
    await call(seed).catch((error) => expect.fail(`${error.message.slice(0, 60)} after ${JSON.stringify(sent)}`));
  });
  damage = (result) => result;
  await dev.call(tool, args);
});

test("all that relays said reaches Postgres", expectDelivered);
