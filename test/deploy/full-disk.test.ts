import { spawn, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { appendFileSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { ensureMember } from "../../src/db/accounts.ts";
import { checkDatabaseDisk } from "../../src/db/storage.ts";
import { startBridge } from "../../src/host/database/bridge.ts";
import { migrateServer } from "../../src/host/database/migrate.ts";
import { bridgeBindings } from "../../src/host/database/program.ts";
import { openServer } from "../../src/host/database/server.ts";
import { readInstance } from "../../src/host/instance.ts";
import { scratchFolder } from "../host/package-root.ts";
import { CLEAN_ENV, REPOSITORY, watch } from "../support/cli.ts";
import { freePort } from "../support/free-port.ts";
import { trace } from "../support/projects.ts";
import { asSuperuser, SERVER_URL } from "../support/scratch-database.ts";
import { newUser } from "../support/users.ts";

const DISK_BYTES = 150 * 1024 * 1024;
const OWN_MOUNTS = ["--map-root-user", "--mount"];
const canMount = spawnSync("unshare", [...OWN_MOUNTS, "mount", "-t", "tmpfs", "disk", tmpdir()]).status === 0;
const NEEDS = "needs unshare, to mount a small disk of its own";
if (!canMount && process.env.CI) throw new Error(`This ${NEEDS}.`);

const FULL = { code: "unavailable", retryable: true, message: expect.stringMatching(/disk.* is full/) };

/** Runs a shell script whose `$0` is a small disk that only it has mounted. */
function runOnSmallDisk(script: string, ...args: string[]) {
  const folder = scratchFolder();
  const mounted = `mount -t tmpfs -o size=${DISK_BYTES} disk "$0" && ${script}`;
  const program = watch(
    spawn("unshare", [...OWN_MOUNTS, "sh", "-c", mounted, folder.path, ...args], { env: CLEAN_ENV }),
  );
  onTestFinished(async () => {
    await program.stop();
    folder.remove();
  });
  const path = `/proc/${program.child.pid}/root${folder.path}`;
  return {
    program,
    path,
    fill: () => expect(() => appendFileSync(join(path, "filler"), Buffer.alloc(DISK_BYTES))).toThrow("ENOSPC"),
    free: () => rmSync(join(path, "filler")),
  };
}

describe.runIf(canMount)(`a full disk (${NEEDS})`, () => {
  test("under a gateway is named, shows in readiness, loses nothing and clears", async () => {
    const cli = join(REPOSITORY, "dist/cli.js");
    const start = 'exec "$1" "$2" gateway --port "$3" --data "$0/data"';
    const disk = runOnSmallDisk(start, process.execPath, cli, String(await freePort()));
    await disk.program.said("Ctrl-C");
    const dataDir = join(disk.path, "data");
    const { url, adminToken, children } = await readInstance(dataDir);
    const askReady = async () =>
      (await fetch(`${url}/admin/ready`, { headers: { Authorization: `Bearer ${adminToken}` } })).json();
    const dev = await newUser({ gateway: { url, dataDir }, path: "/mcp/all" });
    await dev.teach(trace(), "Check for a coupon.");
    const { session_id } = await dev.call("start_debug_session", { title: "Coupons" });
    expect(await askReady()).toMatchObject({ status: "ready" });

    disk.fill();
    expect(await askReady()).toEqual({ error: FULL });
    expect(await dev.lookup(trace())).toMatchObject({ state: "confirmed" });
    const acknowledged = [];
    for (let n = 0; n < 30; n++) {
      const output = randomBytes(10_000).toString("hex").replace(/..../g, "$& ");
      const { isError, structuredContent } = await dev.send("record_command", {
        session_id,
        command: `make ${n}`,
        output,
      });
      if (isError) expect(structuredContent.error).toEqual(FULL);
      else acknowledged.push(`make ${n}`);
    }
    expect(acknowledged.length).toBeLessThan(30);
    expect(await dev.fail("debug_error", { errorText: trace("other") })).toEqual(FULL);
    expect(await dev.fail("debug_error", { errorText: trace(), project: "another" })).toEqual(FULL);

    // As it ends itself when it cannot add to its log. Its old lock file would leave it room for a new one.
    rmSync(join(dataDir, "postgres/postmaster.pid"));
    disk.fill();
    process.kill(Number(children.database), "SIGKILL");
    await expect
      .poll(() => disk.program.printed.stderr, { timeout: 20_000 })
      .toContain("cannot start while the disk is full");
    expect(await dev.fail("search_sessions", { query: "coupons" })).toEqual(FULL);

    disk.free();
    await expect.poll(askReady, { interval: 200 }).toMatchObject({ status: "ready" });
    await dev.debug(trace("other"));
    expect(await dev.lookup(trace())).toMatchObject({ state: "confirmed" });
    const { commands } = await dev.call("export_sessions", {});
    expect(commands.map(({ command }) => command)).toEqual(acknowledged);
    await expect
      .poll(() => readFileSync(join(dataDir, "gateway.log"), "utf8"))
      .toContain('\n{"event":"log_lines_lost"');
  });

  test.runIf(SERVER_URL)("under a Postgres server is named, and clears", async () => {
    const [{ setting: bin }] = await asSuperuser("select setting from pg_config where name = 'BINDIR'");
    const port = String(await freePort());
    const serve = `"$1/initdb" -D "$0/data" -U postgres -A trust -E UTF8 --no-locale --no-sync &&
      exec "$1/postgres" -D "$0/data" -h 127.0.0.1 -p "$2" -k "" 2>&1`;
    const disk = runOnSmallDisk(`exec unshare --map-user=1000 --map-group=1000 sh -c '${serve}' "$0" "$@"`, bin, port);
    await disk.program.said("ready to accept connections");
    const url = `postgres://postgres@127.0.0.1:${port}/postgres`;
    await migrateServer(url, REPOSITORY);
    const backend = openServer(url);
    const bridge = await startBridge(backend, "secret", 0);
    onTestFinished(() => {
      bridge.close();
      return backend.close();
    });
    const settings = bridgeBindings(bridge.port, "secret");
    await checkDatabaseDisk(settings);

    disk.fill();
    await expect(checkDatabaseDisk(settings)).rejects.toMatchObject(FULL);
    await expect(ensureMember(settings, "ann@example.com")).rejects.toMatchObject(FULL);
    disk.free();
    await checkDatabaseDisk(settings);
    await ensureMember(settings, "ann@example.com");
  });
});
