import { scryptSync } from "node:crypto";
import pg from "pg";
import { Failure } from "../../src/core/failure.ts";
import { getLoginPrefix, listWorkerLogins, readDatabaseName } from "../../src/host/database/access.ts";
import { connect } from "../../src/host/database/migrate.ts";
import { refuseBypassingRoles } from "../../src/host/database/schema-version.ts";
import type { Settings } from "./settings.ts";

/** The role that the Worker connects as. It can enter the two restricted roles in one database, and do nothing else. */
interface Login {
  /** Roles belong to the whole server. Those of one database start with this. */
  family: string;
  name: string;
  password: string;
  url: string;
}

/**
 * Derived, because Cloudflare never gives a secret back. So a repeat finds the same login, and a new owner's password
 * or admin token makes another beside it: no password is ever changed under the running version.
 */
export function loginFor({ ownerUrl, adminToken }: Settings): Login {
  const url = new URL(ownerUrl);
  const family = getLoginPrefix(ownerUrl);
  const derived = scryptSync(url.password, `${family}${adminToken}`, 36).toString("hex");
  const [name, password] = [`${family}${derived.slice(0, 8)}`, derived.slice(8)];
  [url.username, url.password] = [name, password];
  return { family, name, password, url: url.href };
}

/** Reads only. */
export function checkOwner(ownerUrl: string): Promise<void> {
  return connected(ownerUrl, async (owner) => {
    await refuseBypassingRoles(owner);
    const able = await owner.query("select from pg_roles where rolname = current_user and (rolcreaterole or rolsuper)");
    if (!able.rowCount) throw new Failure("forbidden", "DATABASE_URL's user cannot create roles. Use the owner's URL.");
    await requireAdminOfRoles(owner);
  });
}

/** From Postgres 16, CREATEROLE is not enough to grant a role that somebody else made. */
async function requireAdminOfRoles(owner: pg.Client): Promise<void> {
  const { rows } = await owner.query<{ roles: string | null; me: string }>(
    `select string_agg(rolname, ', ' order by rolname) as roles, current_user as me from pg_roles
     where rolname in ('dejabug_tenant', 'dejabug_accounts') and not pg_has_role(oid, 'member with admin option')
       and current_setting('server_version_num')::int >= 160000`,
  );
  const [{ roles, me }] = rows;
  if (!roles) return;
  throw new Failure(
    "forbidden",
    `DATABASE_URL's user cannot grant ${roles}, which another user made. As that user or a superuser, run: GRANT ${roles} TO ${pg.escapeIdentifier(me)} WITH ADMIN OPTION`,
  );
}

/** In SQL, because a role made in Neon's console or API bypasses row-level security. */
export async function ensureLogin(ownerUrl: string, { name, password, url }: Login): Promise<void> {
  await connected(ownerUrl, async (owner) => {
    const found = await owner.query("select from pg_roles where rolname = $1", [name]);
    const role = pg.escapeIdentifier(name);
    if (!found.rowCount)
      await owner.query(`create role ${role} login noinherit password ${pg.escapeLiteral(password)}`);
    await owner.query(`grant dejabug_tenant, dejabug_accounts to ${role}`);
    await owner.query(`grant connect on database ${await readDatabaseName(owner)} to ${role}`);
  });
  await connected(url, async (login) => {
    const { rowCount } = await login.query(
      "select from pg_roles where pg_has_role(oid, 'member') and (rolsuper or rolbypassrls or rolcreaterole)",
    );
    if (!rowCount) return;
    throw new Failure(
      "refused",
      `The role ${name} has been given a way round row-level security. Take that away, or set a new DEJABUG_ADMIN_TOKEN to get a new login.`,
    );
  });
}

/** Call once the new version serves. Gives the names of the logins that it dropped. */
export function dropOtherLogins(ownerUrl: string, { family, name }: Login): Promise<string[]> {
  return connected(ownerUrl, async (owner) => {
    const database = await readDatabaseName(owner);
    const others = (await listWorkerLogins(owner, family)).filter((login) => login !== name);
    for (const login of others)
      await owner.query(`revoke connect on database ${database} from ${login}; drop role ${login}`);
    return others;
  });
}

async function connected<T>(url: string, work: (client: pg.Client) => Promise<T>): Promise<T> {
  const client = await connect(url);
  try {
    return await work(client);
  } catch (error) {
    if (error instanceof pg.DatabaseError) throw new Failure("refused", `Postgres refused: ${error.message}.`);
    throw error;
  } finally {
    await client.end();
  }
}
