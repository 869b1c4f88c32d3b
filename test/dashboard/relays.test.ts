import { once } from "node:events";
import { hostname } from "node:os";
import { expect, inject, onTestFinished, test } from "vitest";
import WebSocket from "ws";
import { VERSION } from "../../src/core/version.ts";
import { machine } from "../bridge/support.ts";
import { startCli } from "../support/cli.ts";
import { fakeRelay } from "../support/fake-relay.ts";
import { repository, trace } from "../support/projects.ts";
import { expectUsable, inChromium, member } from "./support.ts";

const relays = (who) => who.open(`${who.home}/relays`);
const countOf = async (who) => (await relays(who)).html.split(">Disconnect<").length - 1;
const WHY = "disconnected in the dashboard";

test("a relay shows its owner its grants and what it did, redacted, and shows a team's owner nothing", async () => {
  const owner = await member();
  const dev = await member({ team: owner.team });
  const root = repository();
  const token = `ghp_${"a1B2c3D4e5F6".repeat(3)}`;
  await dev.agent.relay(root, {}, ["--allow-run", `TOKEN=${token} node main.mjs`]);
  for (let n = 0; n < 3; n++) await dev.agent.call("read_file", { path: "main.mjs" });
  await dev.agent.fail("debug_probe", { command: `node other.mjs ${token}` });

  await relays(dev);
  const page = await relays(dev);
  for (const shown of [root, hostname(), VERSION, "Run TOKEN=[REDACTED] node main.mjs", "node other.mjs [REDACTED]"])
    expect(page.text).toContain(shown);
  expect(page.text).toMatch(/declined probe.*read main\.mjs, lines 1 to 2 3 times/s);
  expect(page.text).not.toMatch(/ghp_|Relay ready|for the dashboard/);

  expect(await countOf(owner)).toBe(0);
  const { body } = (await relays(owner)).form("Sign out", { id: page.form("Disconnect").body.get("id") });
  expect((await owner.open(`${owner.home}/relays/disconnect`, { method: "POST", body })).status).toBe(404);
  expect(await countOf(dev)).toBe(1);
});

test("disconnecting ends that one relay, which says why and can be started again", async () => {
  const dev = await member();
  const root = repository();
  const [older, newer] = [await dev.agent.relay(root), await dev.agent.relay(root)];
  await (await relays(dev)).press("Disconnect");
  expect(await newer.ended).toMatchObject({ code: 1, stderr: expect.stringContaining(WHY) });
  await dev.agent.call("read_file", { path: "main.mjs" });
  await older.said("read main.mjs");
  await dev.agent.relay(root);
  expect(await countOf(dev)).toBe(2);
});

test("a bridge that is disconnected says so, and its agent keeps memory", async () => {
  const dev = await member();
  const agent = await machine(dev.key).agent(repository());
  await agent.call("read_file", { path: "main.mjs" });
  const page = await relays(dev);
  expect(page.text).toContain("dejabug mcp");
  await page.press("Disconnect");
  await expect.poll(async () => (await agent.call("lookup_error", { errorText: trace() })).notice).toContain(WHY);
  expect((await agent.fail("read_file", { path: "main.mjs" })).code).toBe("no_relay");
  expect((await agent.call("debug_error", { errorText: trace() })).project).toBe("shop");
  expect(await countOf(dev)).toBe(0);
});

test("a dev server that is disconnected runs on", async () => {
  const dev = await member();
  const program = 'setInterval(() => console.log("tick"), 100)';
  const server = startCli(["serve", "--", process.execPath, "-e", program], {
    cwd: repository(),
    env: machine(dev.key).env,
  });
  onTestFinished(() => server.stop());
  await server.said("ready");
  const page = await relays(dev);
  expect(page.text).toContain("Dev server");
  await page.press("Disconnect");
  await server.said(WHY);
  await server.said("tick", server.printed.stdout.split("tick").length + 2);
  expect(await countOf(dev)).toBe(0);
});

test("a relay that is silent or declines is listed with what is missing, and can be disconnected", async () => {
  const dev = await member();
  const relay = await fakeRelay(dev.agent);
  expect((await relays(dev)).text).toMatch(/\/fake.*did not answer in time/s);

  const [asked, loading] = [relay.nextAsk(), relays(dev)];
  const result = { ok: false, error: { code: "refused", message: "This folder is no longer served." } };
  relay.socket.send(JSON.stringify({ type: "reply", id: (await asked).id, result }));
  const page = await loading;
  expect(page.text).toContain("declined to answer");
  const [[code, reason]] = await Promise.all([once(relay.socket, "close"), page.press("Disconnect")]);
  expect([code, String(reason)]).toEqual([4403, expect.stringContaining(WHY)]);
});

test.for([
  ["a relay that slept through it", { instance: "one" }],
  ["a bridge", { bridge: "one", instance: "two" }],
])("once disconnected, %s is turned away when it dials again", async ([, names]) => {
  const dev = await member();
  const dial = async () => {
    const socket = new WebSocket(`${inject("gateway").url.replace("http", "ws")}/relay`, {
      headers: dev.agent.headers,
    });
    onTestFinished(() => socket.terminate());
    await once(socket, "open");
    const where = { folder: { id: "f", root: "/f" }, repository: { folderId: "f", folderName: "f" } };
    socket.send(JSON.stringify({ type: "hello", version: "0.3.0", machine: "laptop", ...where, ...names }));
    return socket;
  };
  await once(await dial(), "message");
  await (await relays(dev)).press("Disconnect");
  expect((await once(await dial(), "close"))[0]).toBe(4403);
});

test("the page is usable, empty and full", async (context) => {
  const dev = await member();
  const page = await inChromium(context, dev);
  await page.goto(`${dev.home}/relays`);
  await expectUsable(page, "relays-empty");

  await fakeRelay(dev.agent);
  const root = repository({ remote: "https://example.com/acme/shop.git" });
  await dev.agent.relay(root, {}, ["--allow-run", "npm test", "--allow-run", "node main.mjs"]);
  for (let n = 0; n < 8; n++)
    await dev.agent.call("read_file", { path: "main.mjs", startLine: 1 + (n % 2), project: "shop" });
  await dev.agent.debug(trace(), { project: "shop" });
  await dev.agent.fail("debug_probe", { command: "node other.mjs", project: "shop" });
  await page.reload();
  await expectUsable(page, "relays");
});
