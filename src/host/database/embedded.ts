import { existsSync, fstatSync, fsyncSync, mkdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { Mutex, messages, PGlite, type postgresMod, protocol } from "@electric-sql/pglite";
import { pg_trgm } from "@electric-sql/pglite/contrib/pg_trgm";
import { NodeFS } from "@electric-sql/pglite/nodefs";
import { drizzle } from "drizzle-orm/pglite";
import { migrate } from "drizzle-orm/pglite/migrator";
import { z } from "zod";
import { Failure, getErrorMessage } from "../../core/failure.ts";
import { CAN_SYNC_FOLDERS, syncFolder, syncTree, writePrivateFile } from "../folder/durable.ts";
import { tryLock } from "../folder/lock.ts";
import { type Backend, SqlError, type Statement, type StatementResult } from "./backend.ts";
import { bringUpToDate } from "./schema-version.ts";

/** How PGlite's build of Postgres unwinds from an ordinary SQL error. */
const sqlErrorUnwind = z.object({ status: z.literal(100) });

// PGlite never syncs, for three reasons: it starts Postgres with -F, its fdatasync is a stub, and its file system
// has no fsync. This file undoes each. It reaches into internals, so the version is pinned and a test counts the syncs.

const SYNCING_START_PARAMS: string[] = [
  ...PGlite.defaultStartParams.filter((param) => param !== "-F"),
  "-c",
  "wal_sync_method=fsync",
];

const nodeFsInternals = z.object({ stream_ops: z.custom<object>((ops) => typeof ops === "object" && ops !== null) });

type Module = postgresMod.PostgresMod;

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
  const database = await openMigrated(folder, packageRoot).catch((error: unknown) => {
    lock.release();
    throw error;
  });
  // PGlite has a single connection, so one transaction runs at a time. VACUUM may not run inside one.
  const mutex = new Mutex();
  const timers = MAINTENANCE.map(([statement, everyMs]) =>
    setInterval(() => mutex.runExclusive(() => run(database, statement)).catch(console.error), everyMs),
  );
  return {
    transact: (statements, modes) => mutex.runExclusive(() => transact(database, statements, modes)),
    async close() {
      timers.forEach(clearInterval);
      await mutex.runExclusive(() => database.close());
      lock.release();
    },
  };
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

/** Opens the database in a folder, creating it if need be. The caller holds the folder's lock. */
async function openOrCreate(folder: string): Promise<PGlite> {
  // PGlite copies a new database in file by file, and would open a partial copy. The marker exists until the copy is
  // synced.
  const marker = `${folder}.incomplete`;
  if (existsSync(folder) && !existsSync(marker)) return open(folder);

  writePrivateFile(marker, "");
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { mode: 0o700 });
  const database = await open(folder);
  await syncTree(folder);
  rmSync(marker);
  syncFolder(dirname(folder));
  return database;
}

async function open(folder: string): Promise<PGlite> {
  let fatalMessage: string | undefined;
  try {
    return await PGlite.create({
      fs: new SyncingFS(folder),
      startParams: SYNCING_START_PARAMS,
      extensions: { pg_trgm },
      onStderr(line) {
        fatalMessage ??= /(?:FATAL|PANIC): +(.*)/.exec(line)?.[1];
        return false;
      },
    });
  } catch (error) {
    const reason = fatalMessage ?? getErrorMessage(error);
    throw new Failure("internal", `The embedded database in ${folder} does not open: ${reason}.`, { cause: error });
  }
}

async function transact(database: PGlite, statements: Statement[], modes: string[]): Promise<StatementResult[]> {
  await run(database, `begin ${modes.join(", ")}`);
  try {
    const results: StatementResult[] = [];
    for (const { query, params } of statements) results.push(await run(database, query, params));
    await run(database, "commit");
    return results;
  } catch (error) {
    await run(database, "rollback");
    throw error;
  }
}

/** Speaks the wire protocol, so that values stay raw text. */
async function run(database: PGlite, query: string, params: Statement["params"] = []): Promise<StatementResult> {
  if (database.closed) throw new Error("the embedded database has stopped");
  const { serialize } = protocol;
  const request = Buffer.concat([
    serialize.parse({ text: query }),
    serialize.bind({ values: params }),
    serialize.describe({ type: "P" }),
    serialize.execute({}),
    serialize.sync(),
  ]);
  try {
    return toStatementResult(await database.execProtocolStream(request));
  } catch (error) {
    throw error instanceof messages.DatabaseError ? new SqlError(error) : error;
  }
}

function toStatementResult(replies: messages.BackendMessage[]): StatementResult {
  let fields: StatementResult["fields"] = [];
  const rows: unknown[] = [];
  for (const reply of replies) {
    if (reply instanceof messages.RowDescriptionMessage) {
      fields = reply.fields.map(({ name, dataTypeID }) => ({ name, dataTypeID }));
    } else if (reply instanceof messages.DataRowMessage) {
      rows.push(reply.fields);
    } else if (reply instanceof messages.CommandCompleteMessage) {
      // A tag such as "INSERT 0 2", "SELECT 5" or "CREATE TABLE".
      const [command = "", ...rest] = reply.text.split(" ");
      const count = Number(rest.at(-1));
      return { fields, rows, command, rowCount: Number.isNaN(count) ? null : count };
    }
  }
  throw new SqlError(new Error("The statement is empty."));
}

class SyncingFS extends NodeFS {
  override init(pg: PGlite, options: Partial<Module>): ReturnType<NodeFS["init"]> {
    return super.init(pg, { ...options, preRun: [...(options.preRun ?? []), addFsync] });
  }
}

function addFsync(module: Module): void {
  Object.assign(nodeFsInternals.parse(module.NODEFS).stream_ops, { fsync });
}

function fsync({ nfd }: { nfd: number }): number {
  try {
    if (CAN_SYNC_FOLDERS || !fstatSync(nfd).isDirectory()) fsyncSync(nfd);
    return 0;
  } catch (error) {
    // The system may have dropped the unwritten pages, so a retry could succeed without them.
    return exitToRecover("could not sync to disk", error);
  }
}

/**
 * PGlite swallows whatever else its main loop throws, such as a stack overflow or the exit after a FATAL error. It then
 * runs on with corrupt state, and reports writes that it never made as successes.
 */
function exitOnCrash({ Module }: PGlite): void {
  const step = Module._PostgresMainLoopOnce;
  Module._PostgresMainLoopOnce = () => {
    try {
      step();
    } catch (error) {
      if (!sqlErrorUnwind.safeParse(error).success) exitToRecover("crashed", error);
      throw error;
    }
  };
}

/** The launcher starts the process again, and Postgres then recovers from its log. */
function exitToRecover(what: string, error: unknown): never {
  console.error(`The embedded database ${what}: ${getErrorMessage(error)}`);
  process.exit(1);
}
