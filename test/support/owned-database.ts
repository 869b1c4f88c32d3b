import { randomUUID } from "node:crypto";
import { asSuperuser, SERVER_URL } from "./scratch-database.ts";

/** A database on the real server, whose owner is no superuser and so is held to row-level security too. */
export async function ownedDatabase() {
  const name = `owned_${randomUUID().slice(0, 8)}`;
  await asSuperuser(`create role ${name} login createrole nobypassrls`);
  await asSuperuser(`create database ${name} owner ${name}`);
  // From Postgres 16, roles that another database made are not this owner's to grant.
  const roles = await asSuperuser(
    "select rolname from pg_roles where rolname in ('dejabug_tenant', 'dejabug_accounts')",
  );
  for (const { rolname } of roles) await asSuperuser(`grant ${rolname} to ${name} with admin option`);
  const url = new URL(String(SERVER_URL));
  [url.username, url.pathname] = [name, name];
  return { url: url.href, drop: () => asSuperuser(`drop database ${name} with (force)`) };
}
