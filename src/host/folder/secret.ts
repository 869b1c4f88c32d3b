import { randomBytes } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { Failure } from "../../core/failure.ts";
import { writePrivateFile } from "./durable.ts";

export function randomSecret(): string {
  return randomBytes(32).toString("base64url");
}

/** The secret kept in a file, made on first use. */
export function loadOrCreateSecret(path: string): string {
  if (!existsSync(path)) writePrivateFile(path, `${randomSecret()}\n`);
  const secret = readFileSync(path, "utf8").trim();
  if (secret) return secret;
  throw new Failure(
    "invalid_argument",
    `${path} is empty: restore it from a backup, or delete it to get a new secret.`,
  );
}
