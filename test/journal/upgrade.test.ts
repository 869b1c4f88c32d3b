import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { pg_trgm } from "@electric-sql/pglite/contrib/pg_trgm";
import { drizzle } from "drizzle-orm/pglite";
import { migrate } from "drizzle-orm/pglite/migrator";
import { expect, onTestFinished, test } from "vitest";
import { recognise } from "../../src/core/errors/recognise.ts";
import { readInstance } from "../../src/host/instance.ts";
import { rowsOf } from "../dashboard/lists-support.ts";
import { REPOSITORY, runCli, startCli } from "../support/cli.ts";
import { scratch, trace } from "../support/projects.ts";
import { person } from "../support/visitor.ts";
import { admin } from "./support/storage.ts";
import { journalUser } from "./support.ts";

const readJson = (...path: string[]) => JSON.parse(readFileSync(join(...path), "utf8"));

/** A data folder as that release left it, with only the migrations that it had. */
async function dataFolderOf(fixture: string, migrations: number) {
  const dataDir = scratch();
  execFileSync("tar", ["xzf", join(fixture, "objects.tgz"), "-C", dataDir]);
  const migrationsFolder = scratch();
  cpSync(join(REPOSITORY, "migrations"), migrationsFolder, { recursive: true });
  const list = readJson(migrationsFolder, "meta/_journal.json");
  writeFileSync(
    join(migrationsFolder, "meta/_journal.json"),
    JSON.stringify({ ...list, entries: list.entries.slice(0, migrations) }),
  );
  const db = await PGlite.create(join(dataDir, "postgres"), { extensions: { pg_trgm } });
  await migrate(drizzle(db), { migrationsFolder });
  await db.exec("set session_replication_role = replica");
  for (const [table, rows] of Object.entries(readJson(fixture, "postgres.json"))) {
    const from = `select * from jsonb_populate_recordset(null::${table}, $1)`;
    await db.query(`insert into ${table} overriding system value ${from}`, [rows]);
  }
  await db.exec("select setval(pg_get_serial_sequence('audit_events', 'seq'), (select max(seq) from audit_events))");
  await db.close();
  return dataDir;
}

test("what 0.1.0 stored answers as it did, takes part in the journal, and survives a rebuild", async () => {
  const fixture = join(REPOSITORY, "test/fixtures/released/0.1.0");
  const dataDir = await dataFolderOf(fixture, 6);
  const start = async (port: string) => {
    const started = startCli(["gateway", "--port", port, "--data", dataDir]);
    onTestFinished(started.stop);
    await started.said("Ctrl-C");
    return started;
  };
  const cli = await start("0");
  const gateway = { url: (await readInstance(dataDir)).url, dataDir };
  const dev = await journalUser({ gateway, email: "second@example.com", team: "acme" });
  const shop = { project: "shop" };
  const answersAsItDid = async () => {
    for (const { errorText, answer } of readJson(fixture, "lookups.json"))
      expect(await dev.lookup(errorText, shop)).toMatchObject(answer);
    expect((await runCli(["admin", "limit", "acme", "--data", dataDir])).stdout).toMatch(/daily +500/);
  };

  const reader = await person({ gateway, team: "acme" });
  const isListed = async () => {
    expect(rowsOf(await reader.open("/w/acme/errors"))).toHaveLength(6);
    for (const { errorText, answer } of readJson(fixture, "lookups.json")) {
      if (answer.state === "unseen") continue;
      const { html } = await reader.open(`/w/acme/errors?state=${answer.state}`);
      expect(html).toContain(encodeURIComponent(recognise(errorText).errors[0].signature));
    }
  };

  await isListed();
  await answersAsItDid();
  expect(await dev.recall("tax table", shop)).toMatchObject([{ fix: { text: "Load the tax table first" } }]);
  expect(await dev.call("debug_patterns", shop)).toMatchObject({ telemetry: { encounters: 9, errors: 6 } });
  await dev.remove(await dev.solve(trace("rate"), "A later fix", shop));
  await answersAsItDid();

  const isRebuilt = async () => {
    expect(await admin(gateway, "rebuild")).toMatchObject({ code: 0, refused: [] });
    await answersAsItDid();
    await isListed();
    expect(await dev.recall("tax table", shop)).toMatchObject([{ fix: { text: "Load the tax table first" } }]);
  };
  await isRebuilt();
  await cli.stop();
  rmSync(join(dataDir, "objects"), { recursive: true });
  await start(new URL(gateway.url).port);
  await isRebuilt();
});
