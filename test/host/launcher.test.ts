import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { readInstance } from "../../src/host/instance.ts";
import { freePort } from "../support/free-port.ts";
import { repository, scratchFolder } from "./package-root.ts";
import { isRunning } from "./processes.ts";

const PATIENTLY = { timeout: 50_000 };

const scratch = scratchFolder();
const dataDir = join(scratch.path, "data");
const launched: ChildProcess[] = [];
afterEach(() => {
  for (const launcher of launched.splice(0)) launcher.kill("SIGKILL");
});
afterAll(scratch.remove);

/** Runs the built command in a process group of its own, as a shell would. */
function launch({ port = "0", data = dataDir } = {}) {
  const child = spawn(process.execPath, [join(repository, "dist/cli.js"), "gateway", "--port", port, "--data", data], {
    detached: true,
    env: { ...process.env, DATABASE_URL: undefined, DEJABUG_CONFIG_PATH: join(scratch.path, "config.json") },
  });
  launched.push(child);
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  return {
    output: () => output,
    exitCode: once(child, "close").then(([code]) => code),
    kill: () => child.kill("SIGKILL"),
    pressCtrlC: () => process.kill(-Number(child.pid), "SIGINT"),
    async ready() {
      await vi.waitFor(() => expect(output).toMatch(/\bready\b/), PATIENTLY);
      const { url, children } = await readInstance(data);
      return { url, port: new URL(url).port, children: Object.values(children) };
    },
  };
}

test("kill -9 while the first database is half made leaves a folder that opens", async () => {
  const first = launch();
  await vi.waitUntil(() => existsSync(join(dataDir, "postgres/PG_VERSION")), { ...PATIENTLY, interval: 1 });
  first.kill();
  const { url } = await launch().ready();
  expect((await fetch(`${url}/health`)).status).toBe(200);
});

test("Ctrl-C stops every child, and is not taken for a crash", async () => {
  const gateway = launch();
  const { children } = await gateway.ready();
  gateway.pressCtrlC();
  expect(await gateway.exitCode).toBe(0);
  expect(children.filter(isRunning)).toEqual([]);
  expect(gateway.output()).not.toContain("restarting");
  expect(existsSync(join(dataDir, "gateway.json"))).toBe(false);
});

test("kill -9 of the launcher takes even frozen children with it, so a restart gets its port and folder", async () => {
  const first = launch({ port: String(await freePort()) });
  const { url, port, children } = await first.ready();
  for (const pid of children) process.kill(pid, "SIGSTOP");
  first.kill();
  expect((await launch({ port }).ready()).url).toBe(url);
  expect(children.filter(isRunning)).toEqual([]);
});

test("a taken port and a folder in use each get one sentence, and a crash is reported and mended", async () => {
  const gateway = launch({ port: String(await freePort()) });
  const { url, port, children } = await gateway.ready();

  const samePort = launch({ port, data: join(scratch.path, "other") });
  const sameFolder = launch();
  expect(await Promise.all([samePort.exitCode, sameFolder.exitCode])).toEqual([1, 1]);
  expect(samePort.output()).toMatch(/^.*Port \d+ is already in use.*\n$/);
  expect(sameFolder.output()).toMatch(/^.*is in use by another gateway.*\n$/);

  for (const pid of children) process.kill(pid, "SIGKILL");
  await expect.poll(() => gateway.output().match(/is running again/g), PATIENTLY).toHaveLength(2);
  expect((await fetch(`${url}/health`)).status).toBe(200);
});
