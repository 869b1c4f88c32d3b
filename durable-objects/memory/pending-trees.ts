import { digest } from "../../src/core/digest.ts";

export const PENDING_TREES_TABLE = `
  CREATE TABLE pending_trees (key TEXT PRIMARY KEY, tree TEXT NOT NULL, expires_at INTEGER NOT NULL) WITHOUT ROWID;`;

/** The longest analysis, and then the time that its answer waits to be collected. */
const KEPT_MS = 15 * 60_000;

/** The state of the checkout when a call was answered `pending`. Sent again after an edit, it is a new call. */
export class PendingTrees {
  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
  }

  note(key: string, tree: string): void {
    this.#sql.exec("DELETE FROM pending_trees WHERE expires_at <= ?", Date.now());
    this.#sql.exec(
      "INSERT INTO pending_trees VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET expires_at = excluded.expires_at",
      key,
      tree,
      Date.now() + KEPT_MS,
    );
  }

  /** The key under which the call runs now. The relay is asked only about a call that was pending. */
  async currentKey(key: string, treeNow: () => Promise<string | undefined>): Promise<string> {
    const [row] = this.#sql
      .exec("SELECT tree FROM pending_trees WHERE key = ? AND expires_at > ?", key, Date.now())
      .toArray();
    const tree = row && (await treeNow());
    return tree && tree !== row?.tree ? digest(key + tree) : key;
  }
}
