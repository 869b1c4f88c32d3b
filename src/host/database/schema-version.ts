import { join } from "node:path";
import { type MigrationConfig, readMigrationFiles } from "drizzle-orm/migrator";
import { z } from "zod";
import { Failure, getErrorMessage } from "../../core/failure.ts";
import { rowSecurityRefusal } from "../../core/row-security.ts";

interface Connection {
  query(sql: string): Promise<{ rows: unknown[] }>;
}

const latestSchema = z.tuple([z.object({ latest: z.coerce.number() })]);
const rolesSchema = z.array(z.object({ rolname: z.string() }));

/** Runs one of drizzle's migrators, then refuses a database that is unsafe, or that a later release has migrated. */
export async function bringUpToDate(
  connection: Connection,
  packageRoot: string,
  migrate: (config: MigrationConfig) => Promise<void>,
): Promise<void> {
  const config = { migrationsFolder: join(packageRoot, "migrations") };
  try {
    await migrate(config);
  } catch (error) {
    // drizzle's own message is the whole statement. Postgres's reason is its cause.
    const reason = getErrorMessage(error instanceof Error && error.cause ? error.cause : error);
    throw new Failure("internal", `The database could not be migrated: ${reason}.`, { cause: error });
  }

  const { rows } = await connection.query("select max(created_at) as latest from drizzle.__drizzle_migrations");
  const [{ latest }] = latestSchema.parse(rows);
  if (latest > Math.max(0, ...readMigrationFiles(config).map((migration) => migration.folderMillis))) {
    throw new Failure("unsupported", "The database was migrated by a newer release of Dejabug: upgrade this one.");
  }
  await refuseBypassingRoles(connection);
}

export async function refuseBypassingRoles(connection: Connection): Promise<void> {
  const { rows } = await connection.query(
    "select rolname from pg_roles where rolname in ('dejabug_tenant', 'dejabug_accounts') and (rolsuper or rolbypassrls)",
  );
  const [role] = rolesSchema.parse(rows);
  if (role) throw new Failure("refused", rowSecurityRefusal(role.rolname));
}
