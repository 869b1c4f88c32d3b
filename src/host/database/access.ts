// Roles belong to the whole server, so the logins of every deployment on it may enter the same two restricted roles.
// What keeps deployments apart is who may connect to each database.

import { createHash } from "node:crypto";
import pg from "pg";
import { Failure } from "../../core/failure.ts";

/** Postgres lets everyone connect to a new database. Neon also lets in each role that was made in its console. */
const OPEN_TO = `
  select coalesce(quote_ident(rolname), 'PUBLIC') as name
  from pg_database, aclexplode(coalesce(datacl, acldefault('d', datdba))) left join pg_roles on pg_roles.oid = grantee
  where datname = current_database() and privilege_type = 'CONNECT' and (grantee = 0 or rolname = 'neon_superuser')`;

/** Whoever connects now, owns the database, or has migrated it. */
const OWNERS = `
  select oid from pg_roles where rolname = session_user
  union select datdba from pg_database where datname = current_database()
  union select relowner from pg_class where oid = to_regclass('public.memory_events')`;

/** A neighbour can give a role of its own the same prefix, but cannot have an owner or a superuser make it. */
const WORKER_LOGINS = `
  with owners as (${OWNERS}), trusted as (table owners union select oid from pg_roles where rolsuper)
  select oid from pg_roles login where starts_with(rolname, $1) and exists (
    select from pg_auth_members where grantor in (table trusted)
      and (member = login.oid or (roleid = login.oid and member in (table owners)))
  )`;

const DEJABUG_LOGINS = `
  select login.oid from pg_roles login, pg_roles shared
  where shared.rolname in ('dejabug_tenant', 'dejabug_accounts')
    and login.rolcanlogin and not login.rolsuper and pg_has_role(login.oid, shared.oid, 'member')`;

const OWN_LOGINS = `(${OWNERS}) union (${WORKER_LOGINS})`;

/** How the name of each login that `npm run deploy` makes for this database starts. */
export function getLoginPrefix(databaseUrl: string): string {
  return `dejabug_login_${createHash("sha256").update(new URL(databaseUrl).pathname).digest("hex").slice(0, 8)}_`;
}

/** Quoted for SQL. */
export function listWorkerLogins(client: pg.Client, prefix: string): Promise<string[]> {
  return listRoles(client, WORKER_LOGINS, prefix);
}

/** Quoted for SQL. */
export async function readDatabaseName(client: pg.Client): Promise<string> {
  const [name = ""] = await selectNames(client, "select quote_ident(current_database()) as name");
  return name;
}

/**
 * Leaves the right to connect with this deployment's logins, and with any role that the operator has granted it to.
 * It is no migration, because a dump does not hold that right: a restored database must be closed again.
 */
export async function closeDatabase(client: pg.Client, prefix: string): Promise<void> {
  const openTo = (await selectNames(client, OPEN_TO)).join(", ");
  if (!openTo) return;
  const [database, own] = [await readDatabaseName(client), await listRoles(client, OWN_LOGINS, prefix)];
  const close = `GRANT CONNECT ON DATABASE ${database} TO ${own.join(", ")}; REVOKE CONNECT ON DATABASE ${database} FROM ${openTo}`;
  // For a user who does not own the database, Postgres only warns.
  await client.query(close);
  if ((await selectNames(client, OPEN_TO)).length === 0) return;

  const neighbours = await listRoles(client, `(${DEJABUG_LOGINS}) except (${OWN_LOGINS})`, prefix);
  const remedy = `DATABASE_URL's user does not own it, and so cannot close it. As its owner or a superuser, run: ${close}`;
  if (neighbours.length > 0)
    throw new Failure("refused", `Another deployment's login, ${neighbours[0]}, can read this database. ${remedy}`);
  console.error(`Any deployment that is added to this Postgres server could read this database. ${remedy}`);
}

/** The right to connect is checked only as a session begins. */
export async function endNeighbourSessions(client: pg.Client): Promise<void> {
  const end = `select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database()
    and usesysid in (${DEJABUG_LOGINS}) and not has_database_privilege(usesysid, datid, 'connect')`;
  await client.query(end).catch((error: unknown) => {
    if (!(error instanceof pg.DatabaseError)) throw error;
    const remedy = "Find its session in pg_stat_activity, and end it as a superuser.";
    console.error(`Another deployment's login connected to this database before it was closed. ${remedy}`);
  });
}

function listRoles(client: pg.Client, oids: string, prefix: string): Promise<string[]> {
  return selectNames(
    client,
    `select quote_ident(rolname) as name from pg_roles where oid in (${oids}) order by 1`,
    prefix,
  );
}

async function selectNames(client: pg.Client, query: string, ...values: string[]): Promise<string[]> {
  return (await client.query<{ name: string }>(query, values)).rows.map(({ name }) => name);
}
