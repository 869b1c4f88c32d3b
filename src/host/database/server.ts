import pg from "pg";
import { type Backend, SqlError, type Statement, type StatementResult } from "./backend.ts";

const RAW_TEXT: pg.CustomTypesConfig = { getTypeParser: () => (text: string) => text };

/** Class 57P: the server is shutting down, has crashed, or ended this session. */
const SERVER_GONE = /^57P/;

/**
 * A gateway that vanishes in mid-transaction would hold its project's lock until TCP gave up, hours later. The Worker
 * waits no longer than this. It is set in each transaction, since a pooler refuses it at connection.
 */
const END_IF_ABANDONED = "set local idle_in_transaction_session_timeout = '10s'";

/** A Postgres server, through a pool that connects on demand and so outlives the server's restarts. */
export function openServer(databaseUrl: string): Backend {
  const pool = new pg.Pool({
    connectionString: databaseUrl,
    fallback_application_name: "dejabug",
    types: RAW_TEXT,
    keepAlive: true,
    connectionTimeoutMillis: 5000,
    query_timeout: 50_000,
  });
  // A broken connection fails its query and leaves the pool. Without a listener, its error event would end the process.
  pool.on("error", () => {});
  pool.on("connect", (client) => client.on("error", () => {}));

  return {
    async transact(statements, modes) {
      const client = await pool.connect();
      let reusable = true;
      try {
        await client.query(`begin ${modes.join(", ")}; ${END_IF_ABANDONED}`);
        const results: StatementResult[] = [];
        for (const statement of statements) results.push(await run(client, statement));
        await client.query("commit");
        return results;
      } catch (error) {
        const refused = error instanceof pg.DatabaseError && !SERVER_GONE.test(error.code ?? "");
        reusable = refused && (await rollBack(client));
        throw refused ? new SqlError(error) : error;
      } finally {
        client.release(!reusable);
      }
    },
    close: () => pool.end(),
  };
}

async function run(client: pg.PoolClient, { query, params }: Statement): Promise<StatementResult> {
  // The extended protocol takes one statement at a time, as Neon does.
  const config = { text: query, values: params, rowMode: "array", queryMode: "extended" } as const;
  const { fields, rows, rowCount, command } = await client.query(config);
  return { fields: fields.map(({ name, dataTypeID }) => ({ name, dataTypeID })), rows, rowCount, command };
}

function rollBack(client: pg.PoolClient): Promise<boolean> {
  return client.query("rollback").then(
    () => true,
    () => false,
  );
}
