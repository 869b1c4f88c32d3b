import type { PGlite } from "@electric-sql/pglite";
import { drizzle } from "drizzle-orm/pglite";
import { migrate } from "drizzle-orm/pglite/migrator";
import { Failure } from "../../core/failure.ts";
import { tryLock } from "../folder/lock.ts";
import type { Backend } from "./backend.ts";
import { exitOnCrash } from "./crash.ts";
import { openOrCreate } from "./embedded-folder.ts";
import { EmbeddedSession } from "./embedded-session.ts";
import { bringUpToDate } from "./schema-version.ts";

const MINUTE_MS = 60_000;

/** PGlite has no background processes, so the checkpointer's and autovacuum's work falls to us. */
const MAINTENANCE: [statement: string, everyMs: number][] = [
  ["checkpoint", 5 * MINUTE_MS],
  ["vacuum (analyze)", 60 * MINUTE_MS],
];

/** PGlite in a folder: locked, syncing to disk, and migrated. */
export async function openEmbedded(folder: string, packageRoot: string): Promise<Backend> {
  const lock = tryLock(`${folder}.lock`);
  if (!lock) throw new Failure("refused", `The embedded database in ${folder} is in use by another process.`);
  try {
    const session = new EmbeddedSession(await openMigrated(folder, packageRoot));
    const timers = MAINTENANCE.map(([statement, everyMs]) =>
      setInterval(() => session.maintain(statement).catch(console.error), everyMs),
    );
    return {
      transact: (statements, modes) => session.transact(statements, modes),
      async close() {
        timers.forEach(clearInterval);
        await session.close();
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
  exitOnCrash(database);
  try {
    await bringUpToDate(database, packageRoot, (config) => migrate(drizzle(database), config));
    return database;
  } catch (error) {
    await database.close();
    throw error;
  }
}
