import { join } from "node:path";
import { type MigrationConfig, readMigrationFiles } from "drizzle-orm/migrator";
import { z } from "zod";
import { Failure, messageOf } from "../../core/failure.ts";

interface Connection {
  query(sql: string): Promise<{ rows: unknown[] }>;
}

const latestSchema = z.tuple([z.object({ latest: z.coerce.number() })]);

/** Runs one of drizzle's migrators, then refuses a database that a later release has migrated further. */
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
    const reason = messageOf(error instanceof Error && error.cause ? error.cause : error);
    throw new Failure("internal", `The database could not be migrated: ${reason}.`, { cause: error });
  }

  const { rows } = await connection.query("select max(created_at) as latest from drizzle.__drizzle_migrations");
  const [{ latest }] = latestSchema.parse(rows);
  if (latest > Math.max(0, ...readMigrationFiles(config).map((migration) => migration.folderMillis))) {
    throw new Failure("unsupported", "The database was migrated by a newer release of Dejabug: upgrade this one.");
  }
}
