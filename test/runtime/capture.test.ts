import { expect, test } from "vitest";
import { machine, REVISIONS } from "../bridge/support.ts";
import { fakeRelay } from "../support/fake-relay.ts";
import { repository, SHOP, write } from "../support/projects.ts";
import { CLIENTS, newUser, unique } from "../support/users.ts";
import { serve } from "./live-app.ts";

/** Prints whatever is written to `say.txt`. */
const ECHO = `import { existsSync, readFileSync, rmSync } from "node:fs";
console.log("echo is up");
setInterval(() => {
  const text = existsSync("say.txt") && readFileSync("say.txt", "utf8");
  if (text) { rmSync("say.txt"); console.log(text); }
}, 20);`;
const CRASH = "RangeError: no such page\n    at route (src/cart.mjs:2:3)";

async function echoing(user, flags: string[] = []) {
  const root = repository({ files: { ...SHOP, "echo.mjs": ECHO, ".gitignore": "say.txt" } });
  const server = await serve(user, root, [...flags, "--", "node", "echo.mjs"]);
  await server.said("echo is up");
  const say = (text: string) => write(root, { "say.txt": text });
  return { root, server, say, said: (text: string) => say(text) && server.said(text.split("\n").at(-1)) };
}

const textOf = ({ events }) => events.map(({ text }) => text).join("\n");
const readStatus = async ({ client }, uri = "debug://status") => (await client.readResource({ uri })).contents[0].text;

test("a drain gives each line once, in pages, and a cursor reads them again", async () => {
  const dev = await newUser();
  const { said } = await echoing(dev);
  const lines = Array.from({ length: 250 }, (_, n) => `line ${n}`);
  await said(lines.join("\n"));
  const all = ["echo is up", ...lines].join("\n");

  const drained = [];
  for (let page = 0; page < 3; page++) drained.push(await dev.call("debug_capture", {}));
  expect(drained.map(textOf).join("\n")).toBe(all);
  expect(drained.map(({ remaining }) => remaining)).toEqual([151, 51, undefined]);
  expect((await dev.call("debug_capture", {})).events).toEqual([]);

  const first = await dev.call("debug_capture", { cursor: "start", limit: 200 });
  const second = await dev.call("debug_capture", { cursor: first.cursor, limit: 200 });
  expect([first, second].map(textOf).join("\n")).toBe(all);
  expect((await dev.fail("debug_capture", { cursor: "nonsense" })).message).toContain("cursor");
});

test("a wait ends with the output that it is for, or says that none came", async () => {
  const dev = await newUser();
  const { say, said } = await echoing(dev);
  await dev.call("debug_capture", {});
  expect(await dev.call("debug_capture", { wait: true, waitTimeoutMs: 200 })).toMatchObject({
    timed_out: true,
    events: [],
  });

  const waiting = dev.call("debug_capture", { wait: true, contains: "done" });
  await said("still building");
  say("done in 3 s");
  expect(textOf(await waiting)).toBe("done in 3 s");
});

test("a command runs only within its grant, and its error comes with memory's word", async () => {
  const dev = await newUser();
  await dev.relay(repository(), {}, ["--allow-run", "node main.mjs"]);
  expect(await dev.fail("debug_capture", { command: "node -p 1" })).toMatchObject({ code: "refused" });

  const ran = await dev.call("debug_capture", { command: "node main.mjs" });
  expect(ran).toMatchObject({
    exit_code: 1,
    output: expect.stringContaining("TypeError"),
    status: { errors: [{ source: "run", file: "src/cart.mjs", line: 2, memory: { state: "unseen" } }] },
  });
  expect(textOf(await dev.call("debug_capture", { cursor: ran.cursor }))).toContain("order.coupon.amount");

  await dev.teach(ran.output, "Default the coupon");
  const [again] = (await dev.call("debug_capture", { command: "node main.mjs" })).status.errors;
  expect(again).toMatchObject({ count: 2, new: true, memory: { fix: { text: "Default the coupon" } } });
});

test.each(CLIENTS)("the status says what is new since its last read, through the %s", async (client) => {
  const dev = await newUser({ client });
  expect((await dev.client.listResources()).resources).toMatchObject([{ uri: "debug://status" }]);
  expect(await readStatus(dev)).toContain("no relay connected");

  const { say } = await echoing(dev);
  say(CRASH);
  await expect.poll(() => readStatus(dev)).toMatch(/RangeError: no such page\n +new: true/);
  const again = await readStatus(dev, "debug://status?project=shop");
  expect(again).toContain("new_events: {}");
  expect(again).toMatch(/new: false[\s\S]*command: node echo.mjs\n +state: running/);
  await expect(readStatus(dev, "debug://other")).rejects.toThrow("only resource");

  const { messages } = await dev.client.getPrompt({ name: "debug-all", arguments: { problem: "It is slow" } });
  expect(messages[0].content.text).toMatch(/debug_capture[\s\S]*debug_perf[\s\S]*It is slow$/);
});

test("a teammate, and a key without the relay scope, see none of it", async () => {
  const team = unique("team");
  const dev = await newUser({ team });
  await (await echoing(dev)).said(CRASH);
  expect(await readStatus(await newUser({ team }), "debug://status?project=shop")).toContain("no_relay");
  expect(await readStatus(await newUser({ team, email: dev.email, scopes: ["memory:read"] }))).toContain("forbidden");
});

test.each(REVISIONS)("an agent on the bridge reads two dev servers of its folder, on %s", async (revision) => {
  const dev = await newUser();
  const { root, said } = await echoing(dev);
  await (await serve(dev, root, ["--", "node", "-e", "console.log('api is', 'up'); setInterval(Date, 99)"])).said(
    "api is up",
  );
  const agent = await machine(dev.key).agent(root, { revision, args: ["mcp", "--allow-run", "node main.mjs"] });
  await said(CRASH);

  await expect.poll(() => readStatus(agent)).toContain("no such page");
  expect(textOf(await agent.call("debug_capture", {}))).toMatch(/echo is up[\s\S]*api is up/);
  expect(await agent.call("debug_capture", { command: "node main.mjs" })).toMatchObject({ exit_code: 1 });
  expect((await agent.client.listPrompts()).prompts).toMatchObject([{ name: "debug-all" }]);
});

test("a marker's lines come with its hypothesis, in a capture and in the session", async () => {
  const dev = await newUser();
  const root = repository();
  await dev.relay(root, {}, ["--allow-all"]);
  const { sessionId } = await dev.call("debug_investigate", { error: CRASH });
  const hypothesis = "There is no coupon";
  await dev.call("debug_instrument", {
    sessionId,
    filePath: "src/cart.mjs",
    lineNumber: 2,
    expression: "order.coupon",
    hypothesis,
  });
  const tagged = [{ marker: "DBG_001", hypothesis, hits: 1, output: [expect.stringContaining("undefined")] }];
  expect(await dev.call("debug_capture", { sessionId, command: "node main.mjs" })).toMatchObject({ tagged });
  expect(await dev.call("debug_session", { sessionId })).toMatchObject({ instruments: tagged });
});

test("what was drained is given, though its relay goes before the status is read", async () => {
  const dev = await newUser();
  const relay = await fakeRelay(dev);
  const answer = dev.call("debug_capture", {});
  const events = [
    { seq: 1, at: Date.now(), source: "terminal", kind: "output", level: "info", text: "its last words" },
  ];
  relay.reply(await relay.nextAsk(), { events, next: 1, remaining: 0, dropped: 0 });
  await relay.nextAsk();
  relay.socket.terminate();
  expect(textOf(await answer)).toBe("its last words");
  expect((await answer).notes).toEqual([expect.stringContaining("has gone")]);
});
