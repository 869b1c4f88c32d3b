import { existsSync, mkdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { pg_trgm } from "@electric-sql/pglite/contrib/pg_trgm";
import { Failure, getErrorMessage } from "../../core/failure.ts";
import { syncFolder, syncTree, writePrivateFile } from "../folder/durable.ts";
import { SYNCING_START_PARAMS, SyncingFS } from "./syncing-fs.ts";

/** Opens the database in a folder, creating it if need be. The caller holds the folder's lock. */
export async function openOrCreate(folder: string): Promise<PGlite> {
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
