import { messages, type PGlite, type Transaction } from "@electric-sql/pglite";
import { drizzle } from "drizzle-orm/pglite";
import { migrate } from "drizzle-orm/pglite/migrator";
import { Failure } from "../../core/failure.ts";
import { tryLock } from "../folder/lock.ts";
import { type Backend, SqlError, type Statement, type StatementResult } from "./backend.ts";
import { openOrCreate } from "./embedded-folder.ts";
import { bringUpToDate } from "./schema-version.ts";

const MINUTE_MS = 60_000;

/** PGlite has no background processes, so the checkpointer's and autovacuum's work falls to us. */
const UPKEEP: [statement: string, everyMs: number][] = [
  ["checkpoint", 5 * MINUTE_MS],
  ["vacuum (analyze)", 60 * MINUTE_MS],
];

/** PGlite in a folder: locked, syncing to disk, and migrated. */
export async function openEmbedded(folder: string, packageRoot: string): Promise<Backend> {
  const lock = tryLock(`${folder}.lock`);
  if (!lock) throw new Failure("refused", `The embedded database in ${folder} is in use by another process.`);
  try {
    const database = await openMigrated(folder, packageRoot);
    const timers = UPKEEP.map(([statement, everyMs]) =>
      setInterval(() => database.exec(statement).catch(console.error), everyMs),
    );
    return {
      transact: (statements, modes) => transact(database, statements, modes),
      async close() {
        timers.forEach(clearInterval);
        await database.close();
        lock.release();
      },
    };
  } catch (error) {
    lock.release();
    throw error;
  }
}

async function openMigrated(folder: string, packageRoot: string): Promise<PGlite> {
  const database = await openOrCreate(folder);
  try {
    await bringUpToDate(database, packageRoot, (config) => migrate(drizzle(database), config));
  } catch (error) {
    await database.close();
    throw error;
  }
  // From here on values cross as raw text, in both directions.
  database.serializers = {};
  database.parsers = Object.fromEntries(Object.keys(database.parsers).map((type) => [type, (text: string) => text]));
  return database;
}

async function transact(database: PGlite, statements: Statement[], modes: string[]): Promise<StatementResult[]> {
  try {
    // There is one connection, and transaction() holds its mutex throughout, so batches never interleave.
    return await database.transaction(async (transaction) => {
      if (modes.length > 0) await transaction.exec(`set transaction ${modes.join(", ")}`);
      const results: StatementResult[] = [];
      for (const statement of statements) results.push(await run(transaction, statement));
      return results;
    });
  } catch (error) {
    throw error instanceof messages.DatabaseError && error.severity === "ERROR" ? new SqlError(error) : error;
  }
}

async function run(transaction: Transaction, { query, params }: Statement): Promise<StatementResult> {
  const { fields, rows, rowCount, command } = await transaction.query(query, params, { rowMode: "array" });
  return { fields, rows, rowCount: rowCount ?? null, command: command ?? "" };
}
