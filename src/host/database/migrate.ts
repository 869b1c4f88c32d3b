import { drizzle } from "drizzle-orm/node-postgres";
import { migrate } from "drizzle-orm/node-postgres/migrator";
import pg from "pg";
import { Failure, getErrorCode, getErrorMessage } from "../../core/failure.ts";
import { closeDatabase, endNeighbourSessions, getLoginPrefix } from "./access.ts";
import { bringUpToDate } from "./schema-version.ts";
import { parseDatabaseUrl } from "./url.ts";

/** Any number will do, as long as every release uses the same one. This one spells "deja". */
const MIGRATION_LOCK = 0x64_65_6a_61;
/** A session's lock would be lost behind a pooler. This one lasts until the next COMMIT. */
const BEGIN_LOCKED = `begin isolation level read committed; select pg_advisory_xact_lock(${MIGRATION_LOCK})`;
/** Long enough for a sleeping Neon database to wake. */
const CONNECT_MS = 10_000;

/** Closes a database on Neon or any Postgres server to other deployments, and migrates it. Several callers may run at once. */
export async function migrateServer(databaseUrl: string, packageRoot: string): Promise<void> {
  const client = await connect(databaseUrl);
  try {
    await client.query(BEGIN_LOCKED);
    await closeDatabase(client, getLoginPrefix(databaseUrl));
    await client.query("commit");
    await endNeighbourSessions(client);
    await bringUpToDate(client, packageRoot, async (config) => {
      await client.query(BEGIN_LOCKED);
      await migrate(drizzle(client), config);
    });
  } finally {
    await client.end();
  }
}

export async function connect(databaseUrl: string): Promise<pg.Client> {
  const { host } = parseDatabaseUrl(databaseUrl);
  try {
    const client = new pg.Client({ connectionString: databaseUrl, connectionTimeoutMillis: CONNECT_MS });
    // A lost connection also rejects the query that was using it.
    client.on("error", () => {});
    await client.connect().catch((error: unknown) => {
      void client.end();
      throw error;
    });
    return client;
  } catch (error) {
    const server = host ? `Postgres at ${host}` : "Postgres";
    if (error instanceof pg.DatabaseError) {
      throw new Failure("invalid_argument", `${server} refused the connection (${error.message}): check DATABASE_URL.`);
    }
    const reason = getErrorCode(error) ?? getErrorMessage(error);
    const remedy = "check DATABASE_URL and that it is running.";
    throw new Failure("unavailable", `Cannot connect to ${server} (${reason}): ${remedy}`);
  }
}
