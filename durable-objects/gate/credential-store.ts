import { Principal } from "../../src/core/principal.ts";
import { CHANGE_SECONDS } from "../../src/db/teams.ts";
import { exists, selectJson } from "../support/sqlite.ts";

export const CREDENTIAL_TABLES = `
  CREATE TABLE credentials (handle TEXT PRIMARY KEY, user_id TEXT NOT NULL, principal TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE revoked (credential_id TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TABLE doubts (user_id TEXT PRIMARY KEY, until INTEGER NOT NULL) WITHOUT ROWID;`;

/** Longer than a change to a team can take, plus a read that began just before it ended, which times out after 10 s. */
const SUSPEND_MS = (CHANGE_SECONDS + 15) * 1_000;

/** What Postgres last said of each credential, and which have been revoked since. */
export class CredentialCache {
  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
  }

  get(handle: string): Principal | undefined {
    return selectJson(this.#sql, Principal, "SELECT principal FROM credentials WHERE handle = ?", handle)[0];
  }

  remember(handle: string, principal: Principal): void {
    const userId = principal.user.id;
    if (exists(this.#sql, "doubts WHERE user_id = ? AND until > ?", userId, Date.now())) return;
    this.#sql.exec("INSERT OR REPLACE INTO credentials VALUES (?, ?, ?)", handle, userId, JSON.stringify(principal));
  }

  /** Forgets a user's credentials, and caches none of theirs for a while. That ends by itself, so nothing need undo it. */
  suspendCaching(userId: string): void {
    this.#sql.exec("DELETE FROM credentials WHERE user_id = ?", userId);
    this.#sql.exec("INSERT OR REPLACE INTO doubts VALUES (?, ?)", userId, Date.now() + SUSPEND_MS);
  }

  /** Everyone who ever left or changed role. Postgres keeps no list of former members. */
  listSuspendedUsers(): string[] {
    return Array.from(this.#sql.exec("SELECT user_id FROM doubts"), (row) => String(row.user_id));
  }

  /** Revocations stay, since one may not have reached Postgres. */
  replaceAll(principals: Iterable<[string, Principal]>): void {
    this.#sql.exec("DELETE FROM credentials");
    for (const [handle, principal] of principals) this.remember(handle, principal);
  }

  revoke(credentialId: string): void {
    this.#sql.exec("INSERT OR IGNORE INTO revoked VALUES (?)", credentialId);
  }

  isRevoked(credentialId: string): boolean {
    return exists(this.#sql, "revoked WHERE credential_id = ?", credentialId);
  }
}
