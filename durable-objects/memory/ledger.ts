import type { Journaled, MemoryEvent } from "../../src/core/memory/events.ts";
import { exists } from "../support/sqlite.ts";

export const LEDGER_TABLES = `
  CREATE TABLE journaled (session TEXT, entry TEXT, PRIMARY KEY (session, entry)) WITHOUT ROWID;
  CREATE TABLE deleted_sessions (id TEXT PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE imports (source TEXT PRIMARY KEY, seq INTEGER NOT NULL) WITHOUT ROWID;`;

/** These outlast a forgotten error, so that a proof sent again does not bring it back. */
export const PROOFS_TABLE = "CREATE TABLE proofs (id TEXT PRIMARY KEY) WITHOUT ROWID;";

/** A session's row outlives its tombstone, by less than one call lasts, and can take a fix meanwhile. */
const DELETING_MS = 60_000;

/** What has entered memory already, so that sending it again changes nothing. */
export class Ledger {
  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
  }

  note(event: MemoryEvent): void {
    if (event.type === "unjournaled") this.#sql.exec("DELETE FROM journaled WHERE session = ?", event.sessionId);
    this.add(event);
  }

  /** Only adds, so that a replay leaves alone what came later, and what is known of forgotten errors. */
  add(event: MemoryEvent): void {
    if (event.origin) this.#raise("imports", "seq", event.origin.source, event.origin.seq);
    if (event.type === "observed") this.#sql.exec("INSERT OR IGNORE INTO proofs VALUES (?)", event.proofId);
    if (event.type === "journaled")
      this.#sql.exec("INSERT OR IGNORE INTO journaled VALUES (?, ?)", event.sessionId, event.entryId);
    if (event.type === "unjournaled") this.#raise("deleted_sessions", "at", event.sessionId, event.at);
  }

  has(event: MemoryEvent): boolean {
    const { origin } = event;
    if (origin && exists(this.#sql, "imports WHERE source = ? AND seq >= ?", origin.source, origin.seq)) return true;
    if (event.type === "observed") return exists(this.#sql, "proofs WHERE id = ?", event.proofId);
    return (
      event.type === "journaled" &&
      exists(this.#sql, "journaled WHERE session = ? AND entry = ?", event.sessionId, event.entryId)
    );
  }

  /** A later import of the same session is wanted, and sends it before its fixes. A write that raced its deletion is not. */
  racedDeletion({ sessionId, entryId }: Journaled, readAt: number): boolean {
    const isAlone = entryId !== "" && !exists(this.#sql, "journaled WHERE session = ?", sessionId);
    return exists(
      this.#sql,
      "deleted_sessions WHERE id = ? AND at >= ?",
      sessionId,
      isAlone ? readAt - DELETING_MS : readAt,
    );
  }

  #raise(table: string, column: string, key: string, value: number): void {
    const higher = `${column} = max(${column}, excluded.${column})`;
    this.#sql.exec(`INSERT INTO ${table} VALUES (?, ?) ON CONFLICT DO UPDATE SET ${higher}`, key, value);
  }
}
