import { type SQL, sql } from "drizzle-orm";
import { type AnyPgColumn, type PgPolicy, pgPolicy, pgRole, timestamp } from "drizzle-orm/pg-core";

// drizzle-kit cannot write FORCE ROW LEVEL SECURITY or GRANT: a new table needs a custom migration for both.

/** Sees the rows of the one workspace that its transaction names. */
export const tenantRole = pgRole("dejabug_tenant").existing();
/** Sees who belongs where and how they sign in, across workspaces, and nothing that they stored. */
export const accountsRole = pgRole("dejabug_accounts").existing();

export const WORKSPACE_SETTING = "dejabug.workspace_id";

export const inThisWorkspace = (column: AnyPgColumn): SQL =>
  sql`${column} = current_setting(${sql.raw(`'${WORKSPACE_SETTING}'`)}, true)`;
export const tenantPolicy = (visible: SQL): PgPolicy => pgPolicy("tenant", { to: tenantRole, using: visible });
export const accountsPolicy = (): PgPolicy => pgPolicy("accounts", { to: accountsRole, using: sql`true` });

export const timestamptz = (name: string) => timestamp(name, { withTimezone: true });
