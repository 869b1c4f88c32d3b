import type { MemoryEvent } from "../../src/core/memory/events.ts";
import { exists } from "../support/sqlite.ts";

export const APPLIED_EVENTS_TABLES = `
  CREATE TABLE journaled (session TEXT, entry TEXT, PRIMARY KEY (session, entry)) WITHOUT ROWID;
  CREATE TABLE deleted_sessions (id TEXT PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE imports (source TEXT PRIMARY KEY, seq INTEGER NOT NULL) WITHOUT ROWID;`;

/** These outlast a forgotten error, so that a proof sent again does not bring it back. */
export const PROOFS_TABLE = "CREATE TABLE proofs (id TEXT PRIMARY KEY) WITHOUT ROWID;";

/** The journal entries, proofs and imported events that memory has applied, so that sending one again changes nothing. */
export class AppliedEvents {
  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
  }

  apply(event: MemoryEvent): void {
    if (event.type === "unjournaled") this.#sql.exec("DELETE FROM journaled WHERE session = ?", event.sessionId);
    this.add(event);
  }

  /** For a replay. It removes nothing, so later entries and those of forgotten errors stay. */
  add(event: MemoryEvent): void {
    if (event.origin) {
      const upsert = "INSERT INTO imports VALUES (?, ?) ON CONFLICT DO UPDATE SET seq = max(seq, excluded.seq)";
      this.#sql.exec(upsert, event.origin.source, event.origin.seq);
    }
    if (event.type === "observed") this.#sql.exec("INSERT OR IGNORE INTO proofs VALUES (?)", event.proofId);
    if (event.type === "journaled")
      this.#sql.exec("INSERT OR IGNORE INTO journaled VALUES (?, ?)", event.sessionId, event.entryId);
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
}
