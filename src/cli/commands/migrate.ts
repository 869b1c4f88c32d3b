import { Failure } from "../../core/failure.ts";
import { PACKAGE_ROOT, requireFullPackage } from "../installation.ts";

export async function migrate(): Promise<void> {
  requireFullPackage("admin migrate");
  const url = process.env.DATABASE_URL;
  if (!url)
    throw new Failure(
      "invalid_argument",
      "Set DATABASE_URL to the database to migrate. `dejabug gateway` migrates its own.",
    );
  const { migrateServer } = await import("../../host/database/migrate.ts");
  await migrateServer(url, PACKAGE_ROOT);
  console.log("The database is up to date.");
}
