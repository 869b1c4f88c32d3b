import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { pg_trgm } from "@electric-sql/pglite/contrib/pg_trgm";
import { drizzle } from "drizzle-orm/pglite";
import { migrate } from "drizzle-orm/pglite/migrator";
import { onTestFinished } from "vitest";
import { readInstance } from "../../../src/host/instance.ts";
import { REPOSITORY, startCli } from "../../support/cli.ts";
import { freePort } from "../../support/free-port.ts";
import { scratch } from "../../support/projects.ts";

export const readJson = (...path: string[]) => JSON.parse(readFileSync(join(...path), "utf8"));

/** A data folder as that release left it, with only the migrations that it had. */
export async function dataFolderOf(fixture: string, migrations: number) {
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
    const columns = Object.keys(rows[0]).map((name) => `"${name}"`);
    const from = `select ${columns} from jsonb_populate_recordset(null::${table}, $1)`;
    await db.query(`insert into ${table} (${columns}) overriding system value ${from}`, [rows]);
  }
  await db.exec("select setval(pg_get_serial_sequence('audit_events', 'seq'), (select max(seq) from audit_events))");
  await db.close();
  return dataDir;
}

export async function startOn(dataDir: string, port?: string) {
  const cli = startCli(["gateway", "--port", port ?? String(await freePort()), "--data", dataDir]);
  onTestFinished(cli.stop);
  await cli.said("Ctrl-C");
  return { url: (await readInstance(dataDir)).url, dataDir, stop: cli.stop };
}
