import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { migrateServer } from "../../src/host/database/migrate.ts";
import { REPOSITORY, runCli, watch } from "../support/cli.ts";
import { ownedDatabase } from "../support/owned-database.ts";
import { asSuperuser, SERVER_URL } from "../support/scratch-database.ts";
import { cloudflareStandIn } from "./cloudflare.ts";

const addresses = Object.values(networkInterfaces()).flat();
const canRun = SERVER_URL && addresses.every(({ internal }) => internal);
const NEEDS = "needs Postgres, wrangler and a network with only loopback, as `npm run suite -- deploy` arranges";
if (!canRun && process.env.CI) throw new Error(`This ${NEEDS}.`);

const SECRET = "s".repeat(40);
const ADMIN_TOKEN = "a".repeat(40);
const OWNER_PASSWORD = "the-owners-password";

describe.runIf(canRun)(`npm run deploy (${NEEDS})`, () => {
  let cloudflare: Awaited<ReturnType<typeof cloudflareStandIn>>;
  let database: Awaited<ReturnType<typeof ownedDatabase>>;
  let key: string;

  beforeAll(async () => {
    cloudflare = await cloudflareStandIn();
    database = await ownedDatabase();
    // As Neon's owner does.
    await asSuperuser(`alter role ${new URL(database.url).username} bypassrls`);
  });
  afterAll(async () => {
    await cloudflare.remove();
    await database.drop();
  });

  async function deploy(args: string[], settings = {}) {
    const env = {
      ...cloudflare.env,
      DATABASE_URL: database.url.replace("@", `:${OWNER_PASSWORD}@`),
      DEJABUG_PUBLIC_URL: cloudflare.origin,
      DEJABUG_ADMIN_TOKEN: ADMIN_TOKEN,
      DEJABUG_SECRET: SECRET,
      ...settings,
    };
    const child = spawn(process.execPath, ["--import", "tsx", "scripts/deploy/main.ts", ...args], {
      cwd: REPOSITORY,
      env,
    });
    const { code, stdout, stderr } = await watch(child).ended;
    const said = stdout + stderr;
    const loginPassword = URL.parse(cloudflare.bindings.DATABASE_URL)?.password ?? SECRET;
    for (const secret of [SECRET, ADMIN_TOKEN, OWNER_PASSWORD, loginPassword]) expect(said).not.toContain(secret);
    return { code, said };
  }
  const succeeds = (saying: string) => ({ code: 0, said: expect.stringContaining(saying) });
  const fails = (saying: string) => ({ code: 1, said: expect.stringContaining(saying) });
  const logins = () => asSuperuser("select rolname, rolpassword from pg_authid where rolname like 'dejabug_login_%'");
  const tables = () => asSuperuser("select from pg_tables where schemaname in ('public', 'drizzle')", database.url);
  const statusOf = async (path: string, token: string) =>
    (await fetch(cloudflare.origin + path, { headers: { Authorization: `Bearer ${token}` } })).status;

  test("names every bad setting at once", async () => {
    const { code, said } = await deploy([], {
      DATABASE_HTTP_ENDPOINT: "",
      DEJABUG_PUBLIC_URL: `${cloudflare.origin}/bugs`,
      DEJABUG_ADMIN_TOKEN: "",
      DEJABUG_SECRET: "short",
      DEJABUG_SIGNUP: "maybe",
    });
    expect(code).toBe(1);
    for (const problem of ["a Neon database", "no path", "TOKEN is not set", "32 characters", "invitation or open"])
      expect(said).toContain(problem);
  });

  test.each([
    ["/bugs?user=someone", "no user or password after the ?"],
    [`/bugs?password=${OWNER_PASSWORD}`, "no user or password after the ?"],
    ["/", "must name its database"],
  ])("refuses a DATABASE_URL that ends in %s, from which no login can be made", async (ending, problem) => {
    const DATABASE_URL = new URL(ending, database.url.replace("@", `:${OWNER_PASSWORD}@`)).href;
    expect(await deploy(["--dry-run"], { DATABASE_URL })).toEqual(fails(problem));
  });

  test("a dry run passes wrangler's own, and changes nothing", async () => {
    expect(await deploy(["--dry-run"])).toEqual(succeeds("--dry-run: exiting now"));
    expect([cloudflare.requests, await tables(), await logins()]).toEqual([[], [], []]);
  });

  test("a first deploy without a secret changes nothing", async () => {
    expect(await deploy([], { DEJABUG_SECRET: "" })).toEqual(fails("A first deploy needs DEJABUG_SECRET"));
    expect([cloudflare.uploads, await tables()]).toEqual([[], []]);
  });

  test("a first deploy serves the bundle under a restricted login, and says how to get a user", async () => {
    expect(await deploy([])).toEqual(succeeds("admin add-user"));
    const [{ code, bindings, code_update_strategy }] = cloudflare.uploads;
    expect(code_update_strategy).toEqual({ mode: "immediate" });
    expect(code === readFileSync(join(REPOSITORY, "dist/worker.js"), "utf8")).toBe(true);
    expect(bindings.filter(({ type }) => type === "plain_text")).toMatchObject([{ name: "DEJABUG_DEPLOYMENT" }]);
    expect(JSON.stringify(bindings)).not.toContain(OWNER_PASSWORD);

    const asLogin = (sql: string) => asSuperuser(sql, cloudflare.bindings.DATABASE_URL);
    await expect(asLogin("select from users")).rejects.toThrow("permission denied");
    await expect(asLogin(`set role ${new URL(database.url).username}`)).rejects.toThrow("permission denied");

    const env = { DEJABUG_API_BASE: cloudflare.origin, DEJABUG_ADMIN_TOKEN: ADMIN_TOKEN };
    key = JSON.parse((await runCli(["admin", "add-user", "you@example.com", "--json"], { env })).stdout).api_key;
    expect(await statusOf("/api/me", key)).toBe(200);
  });

  test("secrets that cannot be listed are not taken for missing", async () => {
    cloudflare.refuses = /secrets$/;
    expect(await deploy([], { DEJABUG_SECRET: "n".repeat(40) })).toEqual(fails("nothing was changed"));
    cloudflare.refuses = undefined;
    expect(cloudflare.uploads).toHaveLength(1);
  });

  test("a repeat keeps the secret, the login and every key", async () => {
    const before = await logins();
    expect(await deploy([], { DEJABUG_SECRET: "n".repeat(40) })).toEqual(succeeds("keeps the DEJABUG_SECRET"));
    expect(await logins()).toEqual(before);
    expect(await statusOf("/api/me", key)).toBe(200);
  });

  test("a failed smoke test keeps the earlier login, and a rotation that passes drops it", async () => {
    const [old] = await logins();
    const rotated = { DEJABUG_ADMIN_TOKEN: "b".repeat(40), DEJABUG_SECRET: "n".repeat(40) };
    cloudflare.reachesNeon = false;
    expect(await deploy([], rotated)).toEqual(fails("/admin/ready answered 503"));
    expect(await logins()).toContainEqual(old);

    cloudflare.reachesNeon = true;
    expect(await deploy(["--replace-secret"], rotated)).toEqual(succeeds(`Dropped the earlier login ${old.rolname}`));
    expect(await logins()).toMatchObject([{ rolname: new URL(cloudflare.bindings.DATABASE_URL).username }]);
    expect(await statusOf("/admin/ready", ADMIN_TOKEN)).toBe(401);
    expect(await statusOf("/api/me", key)).toBe(401);
  });

  test("a dry run finds an owner who may not grant the roles, as from Postgres 16 only their admin may", async () => {
    const other = await ownedDatabase();
    onTestFinished(other.drop);
    await migrateServer(other.url, REPOSITORY);
    const owner = new URL(other.url).username;
    await asSuperuser(`revoke admin option for dejabug_tenant from ${owner} cascade`);
    const [{ server_version_num }] = await asSuperuser("show server_version_num");
    const dryRun = () => deploy(["--dry-run"], { DATABASE_URL: other.url.replace("@", `:${OWNER_PASSWORD}@`) });

    const remedy = `GRANT dejabug_tenant TO "${owner}" WITH ADMIN OPTION`;
    if (Number(server_version_num) >= 160_000) expect(await dryRun()).toEqual(fails(remedy));
    await asSuperuser(remedy);
    expect(await dryRun()).toEqual(succeeds("Nothing was changed"));
  });
});
