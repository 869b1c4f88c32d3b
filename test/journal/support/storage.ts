import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { getTableConfig, PgTable } from "drizzle-orm/pg-core";
import { expect, vi } from "vitest";
import * as schema from "../../../src/db/schema/index.ts";
import { runCli } from "../../support/cli.ts";
import { needs } from "../../support/programs.ts";
import { scratch } from "../../support/projects.ts";

const TABLES = Object.values(schema).flatMap((table) => (table instanceof PgTable ? [getTableConfig(table).name] : []));

const SCAN = `
import pathlib, sqlite3, sys
for path in pathlib.Path(sys.argv[1]).glob("*/*.sqlite"):
    db = sqlite3.connect(path)
    db.text_factory = bytes
    for (name,) in db.execute("select name from sqlite_master where type = 'table' and rootpage > 0").fetchall():
        rows = repr(db.execute(f'select * from "{name.decode()}"').fetchall())
        for marker in sys.argv[2:]:
            if marker in rows:
                print(f"{path.parent.name.removeprefix('dejabug-')}.{name.decode()}")
`;

export const needsSqlite = (context) => needs(context, "Python with sqlite3", ["python3", "-c", "import sqlite3"]);

export async function admin(gateway, ...args: string[]) {
  const { code, stdout, stderr } = await runCli(["admin", ...args, "--data", gateway.dataDir, "--json"]);
  return { code, stderr, ...(stdout && JSON.parse(stdout)) };
}

export const caughtUp = (gateway) => expect.poll(async () => (await admin(gateway, "outbox")).backlogs).toEqual([]);

/** Every table, in Postgres and in the objects, that has a row with one of the markers. */
export async function tablesWith(gateway, ...markers: string[]) {
  await caughtUp(gateway);
  // An idle object's -wal and -shm files can go in the middle of the copying.
  const copy = await vi.waitFor(() => {
    const folder = scratch();
    cpSync(join(gateway.dataDir, "objects"), folder, { recursive: true });
    return folder;
  }, 30_000);
  const inObjects = execFileSync("python3", ["-c", SCAN, copy, ...markers], { encoding: "utf8" });
  const holds = markers.map((marker) => `strpos(t::text, '${marker}') > 0`).join(" or ");
  const [rows] = await gateway.sql(
    TABLES.map((table) => `select '${table}' as name from ${table} t where ${holds}`).join(" union "),
  );
  return [...new Set([...rows.map(({ name }) => name), ...inObjects.split("\n").filter(Boolean)])].sort();
}

/** The classes of object whose files hold these bytes anywhere, free pages included. */
export function filesWith({ dataDir }, marker: string) {
  const objects = join(dataDir, "objects");
  const holds = (folder: string) =>
    readdirSync(join(objects, folder)).some((file) => readFileSync(join(objects, folder, file)).includes(marker));
  return readdirSync(objects).filter(holds);
}

/** Leaves a marker in an error, a fix, a report's feedback, and a session with a fix and a command. */
export async function plant(dev, marker: string, args = {}) {
  const error = `TypeError: cannot read ${marker} of undefined\n    at total (/srv/shop/src/cart.mjs:2:35)`;
  const answer = await dev.debug(error, args);
  await dev.report(answer, "worked_modified", { finalFix: `guard ${marker}`, toolFeedback: marker });
  const error_message = `KeyError: '${marker}'`;
  const { session_id } = await dev.call("start_debug_session", { title: marker, error_message, ...args });
  await dev.call("add_fix", { session_id, description: `define ${marker}`, worked: true });
  await dev.call("record_command", { session_id, command: `echo ${marker}` });
  return { error, error_message, answer, session_id };
}

/** Letters only, since a signature drops numbers. */
export const newMarker = () => `marker${Array.from(randomBytes(10), (byte) => "ghijklmnop"[byte % 10]).join("")}`;

export async function projectCli(gateway, { key }, args: string[], cwd = scratch()) {
  return runCli(["project", ...args], { cwd, env: { DEJABUG_API_BASE: gateway.url, DEJABUG_API_KEY: key } });
}

/** Forgets the error of a `debug_error` answer. */
export async function forget(gateway, { key }, { error, project }) {
  const options = { cwd: scratch(), env: { DEJABUG_API_BASE: gateway.url, DEJABUG_API_KEY: key } };
  expect(await runCli(["memory", "forget", error.signature, "--project", project], options)).toMatchObject({ code: 0 });
}
