import { spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, inject, onTestFinished, test } from "vitest";
import { WebSocketServer } from "ws";
import { CLEAN_ENV, REPOSITORY, watch } from "../support/cli.ts";
import { listen } from "../support/listen.ts";
import { clone, failureOf, repository, SHOP, scratch, trace, write } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";
import { person } from "../support/visitor.ts";
import { machine, REVISIONS } from "./support.ts";

const MAIN = { path: "main.mjs" };
const PROBE = { command: "node main.mjs" };

test.each(REVISIONS)("on %s, it lists the gateway's tools and is the relay for its own calls", async (revision) => {
  const [user, root] = [await newUser(), repository()];
  const agent = await machine(user.key).agent(join(root, "src"), {
    revision,
    args: ["mcp", "--allow-run", PROBE.command],
  });

  const names = async ({ client }) => (await client.listTools()).tools.map(({ name }) => name);
  expect(await names(agent)).toEqual(await names(user));
  expect(agent.client.getInstructions()).toBe(user.client.getInstructions());
  expect(await agent.call("read_file", MAIN)).toMatchObject({ project: "shop", checkout: root });
  const answer = await agent.call("debug_error", { errorText: failureOf(root), reproCommand: PROBE.command });
  expect(answer.local_files_read).toContain("src/cart.mjs");
  expect(JSON.stringify(answer.values)).toContain("sum: 5");
  expect(await agent.fail("read_file", {})).toMatchObject({ code: "invalid_argument" });
  await expect(agent.client.callTool({ name: "nöpe", arguments: {} })).rejects.toThrow("Unknown tool");
});

test.each(["input", "output"])(
  "plain `dejabug` prints only protocol, and ends its programs when its %s closes",
  async (stream) => {
    const root = repository({ files: { "main.mjs": "setInterval(() => {}, 100);\n" } });
    const dev = machine((await newUser()).key);
    await dev.run(root, "allow", "--all");
    const bridge = watch(
      spawn(process.execPath, [join(REPOSITORY, "dist/cli.js")], { cwd: root, env: { ...CLEAN_ENV, ...dev.env } }),
    );
    onTestFinished(() => void bridge.child.kill("SIGKILL"));
    const request = async (id: number, method: string, params: object) => {
      bridge.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
      await bridge.said("\n", id);
      return JSON.parse(bridge.printed.stdout.split("\n")[id - 1]).result;
    };

    await request(1, "initialize", {
      protocolVersion: "2025-06-18",
      capabilities: {},
      clientInfo: { name: "t", version: "1" },
    });
    await request(2, "tools/call", { name: "reset", arguments: { target: PROBE } });
    const { structuredContent } = await request(3, "tools/call", {
      name: "evaluate",
      arguments: { expression: "process.pid" },
    });
    const pid = Number(structuredContent.value);
    expect(process.kill(pid, 0)).toBe(true);

    if (stream === "input") bridge.child.stdin.end();
    else
      bridge.child.stdout
        .destroy()
        .on("close", () => bridge.child.stdin.write('{"jsonrpc":"2.0","id":4,"method":"ping"}\n'));
    const { code, stdout, stderr } = await bridge.ended;
    expect([code, stdout.split("\n").length]).toEqual([0, 4]);
    expect(stderr).toContain("Relay ready");
    expect(() => process.kill(pid, 0)).toThrow("ESRCH");
  },
);

test("before sign-in it lists tools, a call gives a code, and the call after approval works", async () => {
  const [user, root] = [await person(), repository()];
  const agent = await machine().agent(root);
  expect((await agent.client.listTools()).tools.map(({ name }) => name)).toContain("debug_probe");

  const { code, message } = await agent.fail("read_file", MAIN);
  expect(code).toBe("unauthorized");
  expect((await agent.fail("read_file", MAIN)).message).toBe(message);
  const page = await user.open(/http\S+/.exec(message)[0]);
  expect(page.text).toContain(/the code (\S+)\./.exec(message)[1]);
  await page.press("Allow");
  expect((await agent.call("read_file", MAIN)).content).toContain("total");
});

test("with a proxy page in the gateway's place it still lists tools, and a call names the cause", async () => {
  const page = createServer((_, response) => response.end("<html>Sign in to the guest network</html>"));
  const agent = await machine("key", `http://127.0.0.1:${await listen(page)}`).agent(repository(), {
    args: ["mcp", "--tools", "core"],
  });
  const names = (await agent.client.listTools()).tools.map(({ name }) => name);
  expect([names.includes("lookup_error"), names.includes("step_over")]).toEqual([true, false]);
  expect((await agent.fail("lookup_error", { errorText: trace() })).message).toContain("not as a Dejabug gateway");
});

test("a key that is refused says which key it was", async () => {
  const agent = await machine("wrong").agent(repository());
  expect((await agent.fail("lookup_error", { errorText: trace() })).message).toContain("DEJABUG_API_KEY");
});

test("a projectRoot elsewhere is refused until the user allows it, and gets none of the start folder's grants", async () => {
  const [root, other] = [repository(), repository({ name: "other" })];
  symlinkSync(other, join(root, "link"));
  const dev = machine((await newUser()).key);
  const agent = await dev.agent(root, { args: ["mcp", "--allow-all"] });

  for (const projectRoot of [other, join(root, "link"), join(other, "missing"), ".."]) {
    const error = await agent.fail("read_file", { ...MAIN, projectRoot });
    expect(error).toMatchObject({ code: "refused", message: expect.stringContaining("dejabug allow --root") });
  }
  expect((await agent.fail("read_file", { path: join(other, "main.mjs") })).code).toBe("refused");

  await dev.run(other, "allow");
  expect((await agent.call("read_file", { ...MAIN, projectRoot: join(other, "src") })).checkout).toBe(other);
  expect((await agent.call("read_file", { path: join(other, "main.mjs") })).checkout).toBe(other);
  expect((await agent.fail("debug_probe", { ...PROBE, projectRoot: other })).code).toBe("refused");
  expect((await agent.call("read_file", MAIN)).checkout).toBe(root);

  await dev.run(other, "allow", "--remove");
  expect((await agent.fail("read_file", { ...MAIN, projectRoot: other })).code).toBe("refused");
  expect((await agent.fail("read_file", { ...MAIN, project: "other" })).code).toBe("no_relay");
});

test.each(REVISIONS)(
  "on %s, the client's roots give the project to a bridge started in the home folder",
  async (revision) => {
    const [first, second, third] = ["first", "second", "third"].map((name) => repository({ name }));
    const dev = machine((await newUser()).key);
    const inHome = repository({ parent: dev.home });
    const agent = await dev.agent(dev.home, { revision, roots: [dev.home, first, second] });
    expect((await agent.call("read_file", MAIN)).checkout).toBe(first);
    expect((await agent.call("read_file", { ...MAIN, projectRoot: second })).checkout).toBe(second);
    for (const projectRoot of [third, inHome, dev.home])
      expect((await agent.fail("read_file", { ...MAIN, projectRoot })).code).toBe("refused");
  },
);

test("a clone that the start folder ignores stays out of reach", async () => {
  const root = repository({ files: { ".gitignore": "private\n" } });
  repository({ name: "private", parent: root });
  const agent = await machine((await newUser()).key).agent(root);
  expect((await agent.fail("read_file", { ...MAIN, projectRoot: "private" })).code).toBe("refused");
});

test("a repository inside the start folder is a project of its own", async () => {
  const parent = scratch();
  const [api] = ["api", "web"].map((name) => repository({ name, parent }));
  const agent = await machine((await newUser()).key).agent(parent);
  expect(await agent.call("read_file", { ...MAIN, projectRoot: "api" })).toMatchObject({
    project: "api",
    checkout: api,
  });
});

test("agents in one folder keep their own grants and programs, and one in another clone runs in its own", async () => {
  const [user, root] = [await newUser(), repository()];
  const [dev, second] = [machine(user.key), write(clone(root), { "main.mjs": 'console.log("the clone");\n' })];
  await user.relay(root, {}, ["--allow-run", "node -v"]);
  const granted = { args: ["mcp", "--allow-run", PROBE.command] };
  const [first, plain, cloned] = await Promise.all([
    dev.agent(root, granted),
    dev.agent(root),
    dev.agent(second, granted),
  ]);

  expect((await first.call("reset", { target: PROBE })).state).toBe("paused");
  expect((await plain.fail("debug_probe", PROBE)).code).toBe("refused");
  expect((await plain.fail("step_over", {})).code).toBe("not_found");
  expect((await cloned.call("debug_probe", PROBE)).output).toContain("the clone");
  expect((await first.call("step_over", {})).state).toBe("paused");
  expect((await user.call("debug_probe", { command: "node -v" })).exit_code).toBe(0);
});

test("no other agent can use a bridge's folder or grants", async () => {
  const [user, root] = [await newUser(), repository()];
  const dev = machine(user.key);
  await (await dev.agent(root, { args: ["mcp", "--allow-all"] })).call("read_file", MAIN);
  for (const other of [user, await dev.agent(dev.home), await dev.agent(repository({ name: "other" }))])
    expect((await other.fail("debug_probe", { ...PROBE, project: "shop" })).code).toBe("no_relay");
});

test("a condition does not run again once the grant for it is taken back", async () => {
  const [dev, root] = [machine((await newUser()).key), repository()];
  await dev.run(root, "allow", "--all", PROBE.command);
  const agent = await dev.agent(root);
  await agent.call("reset", { target: PROBE });
  await agent.call("set_breakpoint", { file: "src/cart.mjs", line: 2, condition: "order.sum > 1" });
  await dev.run(root, "allow", "--remove", "--all");
  expect((await agent.fail("reset", {})).code).toBe("refused");
});

test("with no relay scope, calls still go to the folder's own project", async () => {
  const [email, root] = [`${unique("dev")}@example.com`, repository()];
  const [user, reader] = [await newUser({ email }), await newUser({ email, scopes: ["memory:read", "memory:write"] })];
  await user.relay(repository({ name: "other" }));
  const agent = await machine(reader.key).agent(root);
  expect((await agent.call("debug_error", { errorText: trace() })).project).toBe("shop");

  await user.relay(clone(root));
  expect(await user.lookup(trace(), { project: "shop" })).toMatchObject({ state: "seen" });
});

test("each checkout's calls go to its own workspace, and a private one never to a team's", async () => {
  const [team, shared, own] = [unique("team"), repository({ name: "shared" }), repository({ name: "own" })];
  const member = await newUser({ team });
  const alone = await newUser({ email: member.email });
  const { url } = inject("gateway");
  const dev = machine();
  const configure = (settings: object) =>
    write(dev.home, { "config.json": JSON.stringify({ api_base: url, ...settings }) });

  configure({ api_key: member.key });
  const agent = await dev.agent(own);
  expect((await agent.fail("debug_error", { errorText: trace() })).message).toContain("this checkout is private");

  configure({
    login: { access_token: "unused", refresh_token: "unused", expires_at: 0 },
    api_key: alone.key,
    team_keys: { [team]: member.key },
    checkouts: { [shared]: { gateway: url, workspace: team } },
    grants: { [shared]: { run: [PROBE.command] } },
  });
  const { debug_log_id: debugLogId } = await agent.call("debug_error", { errorText: trace(), projectRoot: shared });
  await agent.call("report_outcome", { debugLogId, result: "worked_modified", finalFix: "Guard it" });
  await agent.call("reset", { target: PROBE, projectRoot: shared });
  expect((await agent.call("step_over", {})).project).toBe("shared");
  expect((await member.lookup(trace())).state).toBe("confirmed");
  expect(await agent.call("lookup_error", { errorText: trace() })).toMatchObject({ state: "unseen", project: "own" });

  const inTeam = await dev.agent(shared, { roots: [shared, own] });
  for (const hint of [{ filePath: join(own, "main.mjs") }, { cwd: own }, { project: "own" }]) {
    expect((await inTeam.call("debug_error", { errorText: trace("secret"), ...hint })).project).toBe("own");
    for (const project of ["shared", "own"])
      expect((await member.lookup(trace("secret"), { project })).state).toBe("unseen");
  }
});

test("a bridge that is older than its gateway says so once", async () => {
  const result = { content: [{ type: "text", text: "state: unseen" }], structuredContent: { state: "unseen" } };
  const server = createServer((_, response) => response.end(JSON.stringify({ jsonrpc: "2.0", id: 1, result })));
  new WebSocketServer({ server }).on("connection", async (socket) => {
    await once(socket, "message");
    socket.send(
      JSON.stringify({
        type: "welcome",
        project: { id: "p", name: "p" },
        workspace: "w",
        user: "u",
        version: "99.0.0",
      }),
    );
  });
  const origin = `http://127.0.0.1:${await listen(server)}`;
  const agent = await machine("key", origin).agent(repository());
  expect((await agent.call("lookup_error", {})).notice).toContain(`npm i -g ${origin}/dejabug.tgz`);
  expect(await agent.call("lookup_error", {})).toEqual({ state: "unseen" });
});

test("a verified fix is stored although the agent ends while it is being cut down", { timeout: 150_000 }, async () => {
  const main = `await new Promise((go) => setTimeout(go, 1_000));\n${SHOP["main.mjs"]}`;
  const [user, root] = [await newUser(), repository({ files: { ...SHOP, "main.mjs": main } })];
  const dev = machine(user.key);
  await dev.run(root, "allow", PROBE.command);
  const [agent, error] = [await dev.agent(root), failureOf(root)];
  await agent.call("debug_verify", PROBE);
  const cart = String(SHOP["src/cart.mjs"]).replace("coupon.amount", "coupon?.amount");
  write(root, {
    "src/cart.mjs": `export const a = 1;\n${cart}export const b = 2;\n`,
    "main.mjs": `${main}total({});\n`,
  });
  const answer = await agent.call("debug_verify", PROBE);
  expect([answer.verdict, answer.fix]).toEqual(["verified", undefined]);
  await agent.client.close();

  await expect
    .poll(async () => (await user.lookup(error)).fix, { timeout: 100_000, interval: 500 })
    .toMatchObject({ controlled: true, diff: expect.not.stringContaining("+export const") });
});
