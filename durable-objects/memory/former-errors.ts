import type { MemoryEvent } from "../../src/core/memory/events.ts";
import { applyToFormerFix, type EarlierEvents, FormerFix, listLinkKeys } from "../../src/core/memory/resign.ts";
import { exists, selectJson } from "../support/sqlite.ts";

export const FORMER_TABLES = `
  CREATE TABLE signature_links (id INTEGER PRIMARY KEY, key TEXT NOT NULL, signature TEXT NOT NULL, UNIQUE (signature, key));
  CREATE INDEX signature_links_by_key ON signature_links (key, id);
  CREATE TABLE former_fixes (former TEXT PRIMARY KEY, signature TEXT NOT NULL, fix TEXT NOT NULL) WITHOUT ROWID;
  CREATE INDEX former_fixes_by_error ON former_fixes (signature);`;

/** Maps the signatures of an earlier version to today's, and tracks the single fix that each old error had. */
export class FormerErrors implements EarlierEvents {
  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
  }

  findLinked(key: string, limit = -1): string[] {
    return this.#signatures("SELECT signature FROM signature_links WHERE key = ? ORDER BY id DESC LIMIT ?", key, limit);
  }

  firstError(former: string): string | undefined {
    return this.#signatures("SELECT signature FROM signature_links WHERE key = ? ORDER BY id LIMIT 1", former)[0];
  }

  hasError(former: string, signature: string): boolean {
    return exists(this.#sql, "signature_links WHERE signature = ? AND key = ?", signature, former);
  }

  formerFix(former: string): FormerFix | undefined {
    return selectJson(this.#sql, FormerFix, "SELECT fix FROM former_fixes WHERE former = ?", former)[0];
  }

  findLogSignature(logId: string): string | undefined {
    return this.#signatures("SELECT log ->> 'signature' AS signature FROM logs WHERE id = ?", logId)[0];
  }

  /** This error, and every error that once shared an old signature with it. Their events may depend on each other. */
  withRelated(signature: string): string[] {
    return this.#signatures(
      `WITH RECURSIVE related (name) AS (
         VALUES (?)
         UNION SELECT key FROM signature_links, related WHERE signature = name
         UNION SELECT signature FROM signature_links, related WHERE key = name
       ) SELECT name AS signature FROM related WHERE name NOT IN (SELECT key FROM signature_links WHERE key = name)`,
      signature,
    );
  }

  add(event: MemoryEvent): void {
    const former = event.formerSignatures?.at(-1);
    if (former === undefined) return;
    this.#sql.exec("INSERT OR IGNORE INTO signature_links (key, signature) VALUES (?, ?)", former, event.signature);
    for (const key of listLinkKeys(event))
      this.#sql.exec("REPLACE INTO signature_links (key, signature) VALUES (?, ?)", key, event.signature);
    const before = this.formerFix(former);
    const fix = applyToFormerFix(before, event);
    if (fix === before) return;
    if (fix) this.#sql.exec("REPLACE INTO former_fixes VALUES (?, ?, ?)", former, fix.signature, JSON.stringify(fix));
    else this.#sql.exec("DELETE FROM former_fixes WHERE former = ?", former);
  }

  remove(signature: string): void {
    this.#sql.exec("DELETE FROM signature_links WHERE signature = ?", signature);
    this.#sql.exec("DELETE FROM former_fixes WHERE signature = ?", signature);
  }

  #signatures(query: string, ...bindings: (string | number)[]): string[] {
    return Array.from(this.#sql.exec<{ signature: string }>(query, ...bindings), ({ signature }) => signature);
  }
}
