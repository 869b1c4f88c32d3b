import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { WebSocketServer } from "ws";
import { quoteWords } from "../../src/relay/grants/command-line.ts";
import { CLEAN_ENV, REPOSITORY, startCli, watch } from "../support/cli.ts";
import { needs } from "../support/programs.ts";
import { repository, write } from "../support/projects.ts";
import { newUser } from "../support/users.ts";
import { machine } from "./support.ts";

const PROBE = { command: "node main.mjs" };

async function relayOn(dev, cwd: string, flags: string[], readies = 1) {
  const relay = startCli(["relay", ...flags], { cwd, env: dev.env });
  onTestFinished(() => void relay.child.kill("SIGKILL"));
  await relay.said("ready", readies);
  return relay;
}

test("`allow` changes a running relay's grants at once, and keeps the config's comments", async () => {
  const [user, root] = [await newUser(), repository()];
  const dev = machine(user.key);
  write(dev.home, { "config.json": "// mine\r\n{}\r\n" });
  await relayOn(dev, root, []);
  const allow = (...args: string[]) => dev.run(join(root, "src"), "allow", ...args);

  expect((await user.fail("debug_probe", PROBE)).message).toContain("dejabug allow 'node main.mjs'");
  expect((await allow(PROBE.command)).stdout).toBe(
    `In ${root}, your agents may read files, and run \`node main.mjs\`.\n`,
  );
  await allow(PROBE.command);
  expect((await user.call("debug_probe", PROBE)).exit_code).toBe(1);

  const piped = { command: "node -v | cat" };
  await allow("--all");
  expect((await user.call("debug_probe", piped)).exit_code).toBe(0);
  await allow("--remove", "--all");
  expect((await user.fail("debug_probe", piped)).code).toBe("refused");
  expect(JSON.parse((await allow("--list", "--json")).stdout)).toEqual({
    grants: [{ root, listed: true, run: [PROBE.command], all: false }],
  });

  await allow("--remove", PROBE.command);
  expect((await user.fail("debug_probe", PROBE)).code).toBe("refused");
  expect(readFileSync(dev.config, "utf8")).toMatch(/^\/\/ mine\r\n/);
});

test.each([
  [["npm", "test"], "dejabug allow 'npm test'"],
  [["npm test | tee log"], "without a shell"],
  [["--remove", "npm test"], "not in the list"],
  [["--root", "/"], "never served"],
])("`allow` refuses %j", async (args, why) => {
  expect(await machine().run(repository(), "allow", ...args)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(why),
  });
});

test("one relay serves several projects, and its feed says in which each thing was done", async () => {
  const user = await newUser();
  const [api, web, gone] = ["api", "web", "gone"].map((name) => repository({ name }));
  const dev = machine(user.key);
  await dev.run(web, "allow", PROBE.command);
  await dev.run(gone, "allow");
  rmSync(gone, { recursive: true });
  const relay = await relayOn(dev, dev.home, ["--root", api, "--allowed"], 2);

  expect((await user.call("read_file", { path: "main.mjs", project: "api" })).checkout).toBe(api);
  expect((await user.call("debug_probe", { ...PROBE, project: "web" })).exit_code).toBe(1);
  expect((await user.fail("debug_probe", { ...PROBE, project: "api" })).code).toBe("refused");
  await dev.run(web, "allow", "--remove");
  expect((await user.fail("read_file", { path: "main.mjs", project: "web" })).code).toBe("refused");
  const { code, stdout, stderr } = await relay.stop();
  expect([code, stderr]).toEqual([0, `Left out: ${gone} is not a folder.\n`]);
  expect(stdout).toMatch(/api {2}read main.mjs.*web {2}running node main.mjs.*api {2}declined probe/s);
  expect((await dev.run(dev.home, "allow", "--remove", "--root", gone)).stdout).toContain("no longer listed");
});

test("at a terminal it asks about a command outside its grants", async (context) => {
  needs(context, "util-linux's script", ["script", "--version"]);
  const [user, root] = [await newUser(), repository()];
  const dev = machine(user.key);
  const line = `exec ${quoteWords(process.execPath, join(REPOSITORY, "dist/cli.js"), "relay")}`;
  const relay = watch(spawn("script", ["-qefc", line, "/dev/null"], { cwd: root, env: { ...CLEAN_ENV, ...dev.env } }));
  onTestFinished(() => void relay.child.kill("SIGKILL"));
  await relay.said("ready");
  let prompts = 0;
  const answer = async (command: string, ...typed: string[]) => {
    const call = user.send("debug_probe", { command });
    for (const word of typed) {
      await relay.said("Allow it?", ++prompts);
      if (word === "once")
        expect((await user.fail("debug_probe", { command: "node -p 9" })).message).toContain("another");
      relay.child.stdin.write(`${word}\n`);
    }
    const { exit_code, error } = (await call).structuredContent;
    return exit_code ?? error.message;
  };

  // Typed before any question, so it answers none.
  relay.child.stdin.write("always\na");
  expect(await answer("node -p 0", "")).toContain("said no");
  expect(await answer("node -p 1", "once")).toBe(0);
  expect(await answer("node -p 1", "")).toContain("said no");
  expect(await answer("node -p 1")).toContain("said no");
  expect(await answer("node -p 2", "what", "a")).toBe(0);
  expect(await answer("node -p 2")).toBe(0);
  // Stored, its last word would be a wildcard.
  expect(await answer("node -p 3 '*'", "always", "o")).toBe(0);
  expect(JSON.parse(readFileSync(dev.config, "utf8"))).toEqual({ grants: { [root]: { run: ["node -p 2"] } } });

  void user.send("debug_probe", { command: "node -p 4" }).catch(() => {});
  await relay.said("Allow it?", ++prompts);
  relay.child.stdin.write("\u0003");
  expect((await relay.ended).code).toBe(0);
});

test("a relay that is older than its gateway keeps working, and says so once", async () => {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  onTestFinished(() => server.close());
  await once(server, "listening");
  server.on("connection", async (socket) => {
    await once(socket, "message");
    const welcome = { project: { id: "p", name: "p" }, workspace: "w", user: "u", version: "99.0.0", novelty: 1 };
    socket.send(JSON.stringify({ type: "welcome", ...welcome }));
    setTimeout(() => socket.close(), 200);
  });
  const relay = await relayOn(machine("key", `http://127.0.0.1:${server.address().port}`), repository(), ["--json"], 3);
  const messages = (await relay.stop()).stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).message);
  expect(messages.filter((message) => message.includes("the gateway is 99.0.0"))).toHaveLength(1);
});
