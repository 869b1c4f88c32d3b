import { Failure } from "../../core/failure.ts";

/** Checks a DATABASE_URL without ever repeating it, since it holds a password. */
export function parseDatabaseUrl(databaseUrl: string): URL {
  const url = URL.canParse(databaseUrl) ? new URL(databaseUrl) : undefined;
  if (url?.protocol === "postgres:" || url?.protocol === "postgresql:") return url;
  const form = "postgres://user:password@host:5432/database, with any special characters percent-encoded";
  throw new Failure("invalid_argument", `DATABASE_URL must look like ${form}.`);
}

/** Neon speaks the driver's HTTP protocol itself, so it needs no bridge. */
export function isNeon(url: URL): boolean {
  return url.hostname.toLowerCase().endsWith(".neon.tech");
}
