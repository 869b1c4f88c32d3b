import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { neon, neonConfig } from "@neondatabase/serverless";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import type { Backend } from "../../src/host/database/backend.ts";
import { startBridge } from "../../src/host/database/bridge.ts";
import { openEmbedded } from "../../src/host/database/embedded.ts";
import { migrateServer } from "../../src/host/database/migrate.ts";
import { bridgeBindings } from "../../src/host/database/program.ts";
import { openServer } from "../../src/host/database/server.ts";
import { asSuperuser, SERVER_URL, scratchDatabase, switchable } from "../support/scratch-database.ts";
import { NOTES, scratchFolder, writeMigrations } from "./package-root.ts";

const scratch = scratchFolder();
const release = writeMigrations(join(scratch.path, "release"), [NOTES]);
const nextRelease = writeMigrations(join(scratch.path, "next"), [NOTES, "alter table notes add author text"]);
const folder = join(scratch.path, "postgres");
afterAll(scratch.remove);

neonConfig.fetchEndpoint = (host, port) => `http://${host}:${port}/sql`;

async function bridgeTo(backend: Backend) {
  const bridge = await startBridge(backend, "s3cret", 0);
  const { DATABASE_URL: url, DATABASE_HTTP_ENDPOINT: endpoint } = bridgeBindings(bridge.port, "s3cret");
  const close = () => {
    bridge.close();
    return backend.close();
  };
  return { sql: neon(url), url, endpoint: String(endpoint), close };
}

type Bridged = Awaited<ReturnType<typeof bridgeTo>>;

function speaksNeonsProtocol(bridged: () => Bridged) {
  test("carries values of every kind in both directions", async () => {
    const values = {
      int: 7,
      bigint: "9007199254740993",
      bool: false,
      text: "é 🐛 '\\",
      "text[]": ["a,b", null, '"'],
      jsonb: { a: [1, null] },
      timestamptz: new Date("2026-01-02T03:04:05.678Z"),
      bytea: Buffer.from([0, 255]),
      uuid: null,
    };
    const columns = Object.keys(values).map((type, index) => `$${index + 1}::${type} as "${type}"`);
    const [row] = await bridged().sql.query(`select ${columns}`, Object.values(values));
    expect({ ...row, bytea: Buffer.from(row.bytea) }).toEqual(values);
  });

  test("reports the command, the row count and columns that share a name", async () => {
    const query = "insert into notes (id) values (1), (2) returning id, id + 1 as id";
    const result = await bridged().sql.query(query, [], { fullResults: true, arrayMode: true });
    expect(result).toMatchObject({ command: "INSERT", rowCount: 2 });
    expect(result.rows.flat()).toEqual([1, 2, 2, 3]);
  });

  test("undoes a whole batch when a statement fails, and passes on Postgres's fields", async () => {
    const { sql } = bridged();
    const insert = () => sql`insert into notes (id) values (10)`;
    await expect(sql.transaction([insert(), insert()])).rejects.toMatchObject({
      code: "23505",
      severity: "ERROR",
      table: "notes",
      constraint: "notes_pkey",
    });
    expect(await sql`select id from notes where id = 10`).toEqual([]);
  });

  test("reports a failure at commit", async () => {
    const { sql } = bridged();
    await sql`create table late (id int unique deferrable initially deferred)`;
    await expect(sql`insert into late values (1), (1)`).rejects.toMatchObject({ code: "23505" });
    expect(await sql`select * from late`).toEqual([]);
  });

  test("keeps each batch's role and tenant to itself", async () => {
    const { sql } = bridged();
    const tenants = Array.from({ length: 40 }, (_, index) => `tenant-${index}`);
    const seen = tenants.map(async (tenant) => {
      const [, [inside]] = await sql.transaction([
        sql`select set_config('role', 'pg_monitor', true), set_config('dejabug.workspace_id', ${tenant}, true)`,
        sql`select current_user as role, current_setting('dejabug.workspace_id') as tenant`,
      ]);
      const [outside] = await sql`select current_user as role, current_setting('dejabug.workspace_id', true) as tenant`;
      expect(outside.role).not.toBe("pg_monitor");
      expect(outside.tenant).toBeFalsy();
      return inside;
    });
    expect(await Promise.all(seen)).toEqual(tenants.map((tenant) => ({ role: "pg_monitor", tenant })));
  });

  test("honours a batch's isolation level and read-only mode", async () => {
    const { sql } = bridged();
    const modes = { isolationLevel: "Serializable", readOnly: true, deferrable: true } as const;
    expect(await sql.transaction([sql`show transaction_isolation`], modes)).toEqual([
      [{ transaction_isolation: "serializable" }],
    ]);
    await expect(sql.transaction([sql`delete from notes`], modes)).rejects.toMatchObject({ code: "25006" });
  });

  test.each([
    ["two statements in one", "select 1; select 2", [], "42601"],
    ["a missing parameter", "select $1::int", [], "08P01"],
    ["a NUL", "select $1::text", ["\0"], "22021"],
  ])("refuses %s as a SQL error, and carries on", async (_, query, params, code) => {
    const { sql } = bridged();
    await expect(sql.query(query, params)).rejects.toMatchObject({ code });
    expect(await sql`select 1 as one`).toEqual([{ one: 1 }]);
  });

  test("carries megabytes", async () => {
    const text = "é".repeat(1_500_000);
    const [row] = await bridged().sql`select ${text}::text as text`;
    expect(row.text === text).toBe(true);
  });
}

describe("PGlite", () => {
  let bridged: Bridged;
  beforeAll(async () => {
    bridged = await bridgeTo(await openEmbedded(folder, release));
    return bridged.close;
  });

  speaksNeonsProtocol(() => bridged);

  test("refuses a wrong secret and a malformed body", async () => {
    await expect(neon(bridged.url.replace("s3cret", "guess"))`select 1`).rejects.toThrow("401");
    expect((await fetch(bridged.endpoint, { method: "POST", body: '{"query":"select 1"}' })).status).toBe(401);
    const headers = { "neon-connection-string": bridged.url };
    for (const body of ["{", "{}", '{"query":1}']) {
      expect((await fetch(bridged.endpoint, { method: "POST", headers, body })).status).toBe(400);
    }
  });

  test("syncs the write-ahead log before it acknowledges each write", async () => {
    const synced: number[] = [];
    const fsync = fs.fsyncSync;
    const spy = vi.spyOn(fs, "fsyncSync").mockImplementation((fd) => {
      fsync(fd);
      synced.push(fs.fstatSync(fd).ino);
    });
    syncBuiltinESMExports();
    onTestFinished(() => {
      spy.mockRestore();
      syncBuiltinESMExports();
    });

    for (const id of [20, 21, 22]) {
      synced.length = 0;
      const [{ segment }] = await bridged.sql`
        insert into notes (id) values (${id}) returning pg_walfile_name(pg_current_wal_insert_lsn()) as segment`;
      expect(synced).toContain(fs.statSync(join(folder, "pg_wal", segment)).ino);
    }
  });

  test("has pg_trgm", async () => {
    await bridged.sql`create extension pg_trgm`;
    expect(await bridged.sql`select similarity('bug', 'bug')`).toEqual([{ similarity: 1 }]);
  });

  test("cannot be opened twice", async () => {
    await expect(openEmbedded(folder, release)).rejects.toThrow("in use by another process");
  });
});

test("PGlite is upgraded by a newer release, and then refuses the older one", async () => {
  const backend = await openEmbedded(folder, nextRelease);
  await backend.transact([{ query: "select author from notes", params: [] }], []);
  await backend.close();
  await expect(openEmbedded(folder, release)).rejects.toThrow("newer release");
});

if (SERVER_URL)
  describe("a Postgres server", () => {
    let bridged: Bridged;
    let databaseUrl: string;
    beforeAll(async () => {
      const database = await scratchDatabase();
      databaseUrl = database.url;
      await migrateServer(databaseUrl, release);
      bridged = await bridgeTo(openServer(databaseUrl));
      return () => bridged.close().then(database.drop);
    });

    speaksNeonsProtocol(() => bridged);

    test("is a 503 while it is down, and serves again once it is back", async () => {
      const server = await switchable(databaseUrl);
      const { sql, close } = await bridgeTo(openServer(server.url));
      onTestFinished(() => close().then(server.stop));
      await Promise.all([sql`select 1`, sql`select 2`]);

      server.stop();
      await expect(sql`select 1`).rejects.toThrow("503");
      await server.start();
      await vi.waitFor(() => sql`select 1`);
    });

    test("frees the locks of a gateway that vanished in the middle of a batch", async () => {
      const link = await switchable(databaseUrl);
      const vanishing = openServer(link.url);
      onTestFinished(() => {
        link.stop();
        return vanishing.close();
      });
      const isFree = async () => (await bridged.sql`select pg_try_advisory_xact_lock(7) as free`)[0].free;

      vanishing.transact([{ query: "select pg_advisory_xact_lock(7), pg_sleep(3)", params: [] }], []).catch(() => {});
      await expect.poll(isFree).toBe(false);
      link.silence();
      await expect.poll(isFree, { interval: 500 }).toBe(true);
    }, 60_000);

    test("is a 503 when it ends a session in the middle of a batch", async () => {
      await expect(bridged.sql`select pg_terminate_backend(pg_backend_pid())`).rejects.toThrow("503");
      await bridged.sql`select 1`;
    });

    test("is migrated once by migrators that race, and then refuses an older release", async () => {
      const database = await scratchDatabase();
      onTestFinished(async () => void (await database.drop()));
      await Promise.all(Array.from({ length: 6 }, () => migrateServer(database.url, nextRelease)));
      expect(await asSuperuser("select * from drizzle.__drizzle_migrations", database.url)).toHaveLength(2);
      await expect(migrateServer(database.url, release)).rejects.toThrow("newer release");
    });

    test("gives Postgres's reason when a migration fails", async () => {
      const broken = writeMigrations(join(scratch.path, "broken"), [NOTES, "drop table absent"]);
      await expect(migrateServer(databaseUrl, broken)).rejects.toThrow('table "absent" does not exist');
    });

    test("says that the login was refused, without the password", async () => {
      const url = Object.assign(new URL(databaseUrl), { username: "nobody", password: "hunter2" });
      const error = await migrateServer(url.href, release).catch((error) => error);
      expect(error.message).toMatch(/refused the connection .*"nobody"/);
      expect(error.message).not.toContain("hunter2");
    });
  });
