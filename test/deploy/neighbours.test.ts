import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { drizzle } from "drizzle-orm/node-postgres";
import { migrate } from "drizzle-orm/node-postgres/migrator";
import pg from "pg";
import { describe, expect, onTestFinished, test } from "vitest";
import { dropOtherLogins, ensureLogin, loginFor } from "../../scripts/deploy/login.ts";
import { migrateServer } from "../../src/host/database/migrate.ts";
import { scratchFolder } from "../host/package-root.ts";
import { REPOSITORY } from "../support/cli.ts";
import { ownedDatabase } from "../support/owned-database.ts";
import { asSuperuser as query, SERVER_URL } from "../support/scratch-database.ts";

const RELEASED_MIGRATIONS = 12;
const CLOSED = "permission denied for database";

/** `login`'s user, in `database`'s database. */
const into = (login: string, database: string) =>
  Object.assign(new URL(login), { pathname: new URL(database).pathname }).href;
const readUsers = (url: string) => query("select email from users", `${url}?options=-c%20role%3Ddejabug_accounts`);

describe.runIf(SERVER_URL)("two deployments on one server (needs `npm run suite -- postgres`)", () => {
  async function newDatabase() {
    const { url, drop } = await ownedDatabase();
    const [name, login] = [new URL(url).username, loginFor({ ownerUrl: url, adminToken: "first" })];
    onTestFinished(async () => {
      await drop();
      for (const { rolname } of await query(
        `select rolname from pg_roles where starts_with(rolname, '${login.family}')`,
      ))
        await query(`drop role ${rolname}`);
    });
    return { url, name, login };
  }

  /** As 0.2.0 deployed it, with a user and a team that they made. */
  async function deployReleased() {
    const [database, scratch] = [await newDatabase(), scratchFolder()];
    onTestFinished(scratch.remove);
    cpSync(join(REPOSITORY, "migrations"), scratch.path, { recursive: true });
    const path = join(scratch.path, "meta/_journal.json");
    const journal = JSON.parse(readFileSync(path, "utf8"));
    writeFileSync(path, JSON.stringify({ ...journal, entries: journal.entries.slice(0, RELEASED_MIGRATIONS) }));
    const owner = new pg.Client(database.url);
    await owner.connect();
    await migrate(drizzle(owner), { migrationsFolder: scratch.path });
    await owner.query(`
      create role ${database.login.name} login noinherit; grant dejabug_tenant, dejabug_accounts to ${database.login.name};
      insert into users (id, email) values ('usr', 'ann@example.com');
      insert into workspaces (id, kind, slug) values ('ws', 'team', 'acme');
      insert into audit_events (workspace_id, actor, action, subject) values ('ws', 'ann@example.com', 'team_created', 'acme');
      set dejabug.workspace_id = 'ws';
      insert into memory_events values ('ws', 'prj', 1, jsonb_build_object('text', repeat('x', 50000)))`);
    await owner.end();
    return database;
  }

  async function expectClosed(database, neighbour) {
    for (const login of [neighbour.url, neighbour.login.url])
      await expect(readUsers(into(login, database.url))).rejects.toThrow(CLOSED);
  }

  test("an upgrade shuts out a neighbour on 0.2.0, and not the Worker that is running", async () => {
    const [ours, theirs] = [await deployReleased(), await deployReleased()];
    expect(await readUsers(into(theirs.login.url, ours.url))).toHaveLength(1);
    const lookalike = Object.assign(new URL(ours.url), { username: `${ours.login.family}00000000` });
    await query(`create role ${lookalike.username} login; grant dejabug_accounts to ${lookalike.username}`, theirs.url);

    await migrateServer(ours.url, REPOSITORY);
    await expectClosed(ours, theirs);
    await expect(readUsers(lookalike.href)).rejects.toThrow(CLOSED);
    for (const { login } of [ours, theirs]) expect(await readUsers(login.url)).toHaveLength(1);

    const next = loginFor({ ownerUrl: ours.url, adminToken: "second" });
    await ensureLogin(ours.url, next);
    expect(await dropOtherLogins(ours.url, next)).toEqual([ours.login.name]);
    expect(await readUsers(next.url)).toHaveLength(1);
  });

  test("an upgrade counts what 0.2.0 stored", async () => {
    const { url } = await deployReleased();
    await migrateServer(url, REPOSITORY);
    const asTenant = `${url}?options=-c%20role%3Ddejabug_tenant%20-c%20dejabug.workspace_id%3Dws`;
    const [{ own }] = await query("select own from measure_storage()", asTenant);
    expect(own).toBeGreaterThan(50_000);
    expect(await query("select created_by from workspaces", asTenant)).toEqual([{ created_by: "usr" }]);
  });

  test("new ones are closed to each other, even if their owners read all data as on Neon", async () => {
    const pair = [await newDatabase(), await newDatabase()];
    await query("create role neon_superuser in role pg_read_all_data, pg_write_all_data");
    onTestFinished(async () => void (await query("drop owned by neon_superuser; drop role neon_superuser")));
    for (const { name, url, login } of pair) {
      await query(
        `grant neon_superuser to ${name}; alter role ${name} bypassrls; grant all on database ${name} to neon_superuser`,
      );
      await migrateServer(url, REPOSITORY);
      await ensureLogin(url, login);
      expect(await readUsers(login.url)).toEqual([]);
    }
    await expectClosed(pair[0], pair[1]);
    await expectClosed(pair[1], pair[0]);
  });

  test("a neighbour's open session is ended, by an owner who may do that", async () => {
    const [ours, theirs] = [await deployReleased(), await deployReleased()];
    await query(`grant pg_signal_backend to ${ours.name}`);
    const session = new pg.Client(into(theirs.login.url, ours.url)).on("error", () => {});
    await session.connect();
    onTestFinished(() => session.end());
    await migrateServer(ours.url, REPOSITORY);
    await expect(session.query("select pg_sleep(5)")).rejects.toThrow(/terminat|not queryable/);
  });

  test("a dump is restored whole, and closed again", async () => {
    const [ours, restored] = [await deployReleased(), await newDatabase()];
    await migrateServer(ours.url, REPOSITORY);
    const [{ setting: bin }] = await query("select setting from pg_config where name = 'BINDIR'");
    const dump = execFileSync(join(bin, "pg_dump"), [into(String(SERVER_URL), ours.url)]);
    await query(`alter database ${restored.name} owner to ${ours.name}`);
    const url = into(ours.url, restored.url);
    execFileSync(join(bin, "psql"), ["--set", "ON_ERROR_STOP=1", url], { input: dump });

    await migrateServer(url, REPOSITORY);
    expect(await readUsers(url)).toHaveLength(1);
    await expectClosed(restored, { url: restored.url, login: ours.login });
  });

  test("a user who cannot close the database is refused beside a neighbour, with the SQL that closes it", async () => {
    const [ours, theirs] = [await deployReleased(), await deployReleased()];
    await query(
      `alter database ${ours.name} owner to current_user; grant create on database ${ours.name} to ${ours.name}`,
    );
    await query(`grant create on schema public to ${ours.name}`, into(String(SERVER_URL), ours.url));
    const refusal = await migrateServer(ours.url, REPOSITORY).catch((error) => error);
    expect(refusal.message).toContain("can read this database");

    await query(refusal.message.split("run: ")[1]);
    await migrateServer(ours.url, REPOSITORY);
    await expectClosed(ours, theirs);
    expect(await readUsers(ours.login.url)).toHaveLength(1);
  });
});
