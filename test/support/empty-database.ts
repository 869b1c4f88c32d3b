import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { databaseProgram } from "../../src/host/database/program.ts";
import { REPOSITORY } from "./cli.ts";

const CACHE = join(REPOSITORY, "node_modules/.cache/dejabug-tests");

/** Making an embedded database takes 5 s, so one is kept for each state of what makes it. test/host makes its own. */
export function copyEmptyDatabase(target: string): void {
  const state = createHash("sha256")
    .update(JSON.stringify(readMigrationFiles({ migrationsFolder: join(REPOSITORY, "migrations") })))
    .update(readFileSync(join(REPOSITORY, "dist/database-process.js")))
    .update(readFileSync(join(REPOSITORY, "package-lock.json")));
  const kept = join(CACHE, `postgres-${state.digest("hex").slice(0, 12)}`);
  if (!existsSync(kept)) createDatabase(kept);
  cpSync(kept, target, { recursive: true });
}

function createDatabase(target: string): void {
  mkdirSync(CACHE, { recursive: true });
  const draft = mkdtempSync(join(CACHE, "draft-"));
  const source = { folder: join(draft, "postgres"), packageRoot: REPOSITORY };
  const { file, args, env } = databaseProgram(REPOSITORY, { source, secret: "unused", port: 0 });
  try {
    // With no stdin, it stops as soon as it is ready.
    execFileSync(file, args, { env, stdio: ["ignore", "inherit", "inherit", "pipe"] });
    renameSync(source.folder, target);
  } catch (error) {
    // Another test may have finished its own first.
    if (!existsSync(target)) throw error;
  } finally {
    rmSync(draft, { recursive: true });
  }
}
