import { Failure } from "../../core/failure.ts";
import { migrateServer } from "../../host/database/migrate.ts";
import { PACKAGE_ROOT } from "../installation.ts";

export async function migrate(): Promise<void> {
  const url = process.env.DATABASE_URL;
  if (!url)
    throw new Failure(
      "invalid_argument",
      "Set DATABASE_URL to the database to migrate. `dejabug gateway` migrates its own.",
    );
  await migrateServer(url, PACKAGE_ROOT);
  console.log("The database is up to date.");
}
