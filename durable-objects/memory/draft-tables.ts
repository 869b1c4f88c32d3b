/**
 * The tables that are computed from events. AppliedEvents and Tombstones are left out, since a replay only adds to
 * them.
 */
const TABLES = ["errors", "logs", "error_texts", "error_words", "signature_links", "former_fixes"];
const TABLE_NAME = new RegExp(`\\b(?:${TABLES.join("|")})\\b`, "g");
const PREFIX = "draft_";

/** A second set of memory's tables, which a rebuild fills while calls go on using the first. */
export class DraftTables {
  /** Runs the store's own statements on the draft. Their values are bound, so only our own text is rewritten. */
  readonly sql: SqlStorage;
  readonly #live: SqlStorage;

  constructor(live: SqlStorage) {
    this.#live = live;
    const exec: SqlStorage["exec"] = (query, ...bindings) =>
      live.exec(query.replace(TABLE_NAME, `${PREFIX}$&`), ...bindings);
    this.sql = new Proxy(live, { get: (target, key) => (key === "exec" ? exec : Reflect.get(target, key)) });
  }

  create(): void {
    this.drop();
    for (const { sql } of this.#schema("table")) this.sql.exec(sql);
    for (const { name, sql } of this.#schema("index")) this.sql.exec(sql.replace(name, PREFIX + name));
  }

  drop(): void {
    for (const table of TABLES) this.#live.exec(`DROP TABLE IF EXISTS ${PREFIX}${table}`);
  }

  /** Call inside a transaction. */
  promote(): void {
    const indexes = this.#schema("index");
    for (const table of TABLES)
      this.#live.exec(`DROP TABLE ${table}; ALTER TABLE ${PREFIX}${table} RENAME TO ${table}`);
    // SQLite cannot rename an index.
    for (const { name, sql } of indexes) this.#live.exec(`DROP INDEX ${PREFIX}${name}; ${sql}`);
  }

  #schema(type: "table" | "index"): { name: string; sql: string }[] {
    return this.#live
      .exec<{ name: string; sql: string }>(
        "SELECT name, sql FROM sqlite_master WHERE type = ? AND sql NOT NULL AND tbl_name IN (SELECT value FROM json_each(?))",
        type,
        JSON.stringify(TABLES),
      )
      .toArray();
  }
}
