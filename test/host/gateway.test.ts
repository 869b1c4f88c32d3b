import { once } from "node:events";
import { existsSync, readFileSync, renameSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { basename, join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { Failure } from "../../src/core/failure.ts";
import { type GatewayOptions, type RunningGateway, startGateway } from "../../src/host/gateway.ts";
import { readInstance } from "../../src/host/instance.ts";
import { getAddress } from "../../src/host/port.ts";
import { freePort } from "../support/free-port.ts";
import { SERVER_URL, scratchDatabase, switchable } from "../support/scratch-database.ts";
import { buildPackage, scratchFolder, write } from "./package-root.ts";
import { commandLineOf, isRunning, runningWith } from "./processes.ts";

const PATIENTLY = { timeout: 30_000 };

const scratch = scratchFolder();
const packageRoot = join(scratch.path, "package");
const dataDir = join(scratch.path, "data");
const progress: string[] = [];
beforeAll(async () => void (await buildPackage(packageRoot)));
afterAll(scratch.remove);

async function start(options: Partial<GatewayOptions> = {}) {
  const onProgress = (message: string) => progress.push(message);
  return startGateway({ packageRoot, dataDir, port: await freePort(), host: "127.0.0.1", onProgress, ...options });
}

async function failureOf(options: Partial<GatewayOptions>) {
  const error = await start(options).catch((error) => error);
  expect(error).toBeInstanceOf(Failure);
  return error.message;
}

async function call(gateway: RunningGateway, path: string, body?: string) {
  return (await fetch(`${gateway.url}${path}`, { method: "POST", body })).json();
}

async function crash(child: "workerd" | "database", folder = dataDir) {
  const pid = Number((await readInstance(folder)).children[child]);
  process.kill(pid, "SIGKILL");
  await expect.poll(async () => (await readInstance(folder)).children[child], PATIENTLY).not.toBe(pid);
}

function leftovers() {
  return runningWith(basename(scratch.path).slice(-6));
}

async function listener() {
  const server = createServer();
  await once(server.listen(await freePort(), "127.0.0.1"), "listening");
  return { port: getAddress(server).port, close: () => void server.close() };
}

test("a first start that is cancelled while the database is half made leaves nothing running", async () => {
  const cancel = new AbortController();
  const starting = start({ signal: cancel.signal });
  await vi.waitUntil(() => existsSync(join(dataDir, "postgres/PG_VERSION")), { ...PATIENTLY, interval: 1 });
  cancel.abort();
  await expect(starting).rejects.toBe(cancel.signal.reason);
  expect(progress).toEqual([expect.stringContaining("Creating the embedded database")]);
  expect(leftovers()).toEqual([]);
});

// These go on with the folder of that cancelled start.
describe("a running gateway", () => {
  let gateway: RunningGateway;
  beforeAll(async () => {
    gateway = await start({ publicUrl: "https://bugs.example" });
    return () => gateway.stop();
  });

  test("gives the Worker its bindings, and keeps the secrets among them private", async () => {
    const env = await call(gateway, "/env");
    expect(env).toEqual({
      PRIVATE_NETWORK: {},
      DATABASE_URL: expect.stringMatching(/^postgres:/),
      DATABASE_HTTP_ENDPOINT: expect.stringMatching(/^http:\/\/127\.0\.0\.1:/),
      DISK_URL: expect.stringMatching(/^http:\/\/127\.0\.0\.1:/),
      DEJABUG_SECRET: readFileSync(join(dataDir, "secret"), "utf8").trim(),
      DEJABUG_ADMIN_TOKEN: gateway.adminToken,
      DEJABUG_PUBLIC_URL: "https://bugs.example",
    });

    const { children } = await readInstance(dataDir);
    const visible = [...Object.values(children).map(commandLineOf), readFileSync(join(dataDir, "workerd.capnp"))];
    for (const secret of [env.DEJABUG_SECRET, env.DEJABUG_ADMIN_TOKEN, new URL(env.DATABASE_URL).password]) {
      expect(visible.join()).not.toContain(secret);
    }
    for (const entry of [".", "secret", "gateway.json", "objects", "postgres"]) {
      expect(statSync(join(dataDir, entry)).mode & 0o077, entry).toBe(0);
    }
  });

  test("writes the Worker's console to the log", async () => {
    await call(gateway, "/log");
    await expect.poll(() => readFileSync(join(dataDir, "gateway.log"), "utf8")).toContain('{"event":"probe"}\n');
  });

  test("restarts workerd on the same port, with its objects", async () => {
    const count = await call(gateway, "/count");
    await crash("workerd");
    expect(await call(gateway, "/count")).toBe(count + 1);
    expect(progress).toContain("workerd stopped unexpectedly (SIGKILL); restarting it.");
  });

  test("keeps the Worker's own fetch off this machine", async () => {
    expect(await call(gateway, "/fetch-bridge")).toBe("refused");
  });

  test("restarts the database where the Worker expects it, with its rows", async () => {
    await call(gateway, "/sql", "insert into notes values (1, 'kept')");
    await crash("database");
    expect(await call(gateway, "/sql", "select body from notes")).toEqual([{ body: "kept" }]);
  });

  test("restarts the database when a statement overflows PGlite's stack, rather than run on corrupt", async () => {
    const statement = "select repeat('[', 200000)::jsonb";
    const { database } = (await readInstance(dataDir)).children;
    expect((await fetch(`${gateway.url}/sql`, { method: "POST", body: statement })).status).toBe(500);
    await expect.poll(async () => (await readInstance(dataDir)).children.database, PATIENTLY).not.toBe(database);
    expect(await call(gateway, "/sql", "select body from notes")).toEqual([{ body: "kept" }]);
  });

  test("keeps a second gateway off its folder, and is not disturbed by it", async () => {
    expect(await failureOf({})).toContain("is in use by another gateway");
    expect(await readInstance(dataDir)).toMatchObject({ url: gateway.url, pid: process.pid });
  });

  test("stops even a frozen child, and the next start finds everything again", async () => {
    const before = await call(gateway, "/env");
    const count = await call(gateway, "/count");
    const { children } = await readInstance(dataDir);
    process.kill(children.workerd, "SIGSTOP");
    await gateway.stop();
    await gateway.done;
    expect(Object.values(children).filter(isRunning)).toEqual([]);
    expect(existsSync(join(dataDir, "gateway.json"))).toBe(false);

    gateway = await start({ port: Number(new URL(gateway.url).port) });
    const after = await call(gateway, "/env");
    expect(after.DEJABUG_SECRET).toBe(before.DEJABUG_SECRET);
    expect(after.DEJABUG_ADMIN_TOKEN).not.toBe(before.DEJABUG_ADMIN_TOKEN);
    expect(await call(gateway, "/count")).toBe(count + 1);
  });

  test("stores an object under the name that released data folders use", () => {
    const id = "0d1f9791448deb961dc3a977d5fe50497053a4926a6c7b11b8b0930845a54e32";
    expect(existsSync(join(dataDir, "objects/dejabug-Counter", `${id}.sqlite`))).toBe(true);
  });

  test("gives up on a child that cannot start again, and stops the other", async () => {
    breakWorker();
    process.kill((await readInstance(dataDir)).children.workerd, "SIGKILL");
    await expect(gateway.done).rejects.toThrow(/workerd could not be restarted.*broken bundle/);
    expect(leftovers()).toEqual([]);
  });
});

describe("a start that cannot work says why", () => {
  test("the Worker throws as it loads", async () => {
    breakWorker();
    expect(await failureOf({})).toMatch(/workerd did not start.*broken bundle/);
    expect(leftovers()).toEqual([]);
  });

  test("the Worker refuses a setting", async () => {
    expect(await failureOf({ publicUrl: "nonsense" })).toBe("The public URL is nonsense.");
    expect(leftovers()).toEqual([]);
  });

  test("the port is taken, found before any database is made", async () => {
    const { port, close } = await listener();
    onTestFinished(close);
    const fresh = join(scratch.path, "fresh");
    expect(await failureOf({ port, dataDir: fresh })).toContain(`Port ${port} is already in use`);
    expect(existsSync(join(fresh, "postgres"))).toBe(false);
  });

  test("after a kill, the port is waited for, and so the start gets as far as the Worker", async () => {
    const { port, close } = await listener();
    write(join(dataDir, "gateway.json"), "{}");
    setTimeout(close, 500);
    expect(await failureOf({ port, publicUrl: "nonsense" })).toBe("The public URL is nonsense.");
  });

  test("the data folder cannot be made", async () => {
    expect(await failureOf({ dataDir: join(packageRoot, "wrangler.toml/data") })).toContain("is not writable");
  });

  test.each(["hunter2", "mysql://me:hunter2@127.0.0.1/db", "postgres://me:hunter2#@127.0.0.1/db"])(
    "DATABASE_URL is %s",
    async (databaseUrl) => {
      const message = await failureOf({ databaseUrl });
      expect(message).toContain("DATABASE_URL must look like");
      expect(message).not.toContain("hunter2");
    },
  );

  test("nothing answers at DATABASE_URL", async () => {
    const { port, close } = await listener();
    close();
    expect(await failureOf({ databaseUrl: `postgres://me:hunter2@127.0.0.1:${port}/db` })).toBe(
      `Cannot connect to Postgres at 127.0.0.1:${port} (ECONNREFUSED): check DATABASE_URL and that it is running.`,
    );
  });
});

test("a record left by a killed gateway is stale, even when its pid is alive again", async () => {
  const record = { url: "http://127.0.0.1:1", adminToken: "old", pid: process.pid, children: { workerd: 1 } };
  write(join(dataDir, "gateway.json"), JSON.stringify(record));
  await expect(readInstance(dataDir)).rejects.toThrow("No gateway is running");
  await expect(readInstance(join(scratch.path, "absent"))).rejects.toThrow("No gateway is running");
});

if (SERVER_URL)
  test("with DATABASE_URL, the bridge restarts even while the server is down", async () => {
    const database = await scratchDatabase();
    const server = await switchable(database.url);
    const folder = join(scratch.path, "on-server");
    const gateway = await start({ dataDir: folder, databaseUrl: server.url });
    onTestFinished(async () => void (await gateway.stop().then(server.stop).then(database.drop)));

    server.stop();
    await crash("database", folder);
    await server.start();
    expect(await call(gateway, "/sql", "select * from notes")).toEqual([]);
    expect(existsSync(join(folder, "postgres"))).toBe(false);
  });

function breakWorker() {
  const bundle = join(packageRoot, "dist/worker.js");
  renameSync(bundle, `${bundle}.good`);
  write(bundle, 'throw new Error("broken bundle");');
  onTestFinished(() => renameSync(`${bundle}.good`, bundle));
}
