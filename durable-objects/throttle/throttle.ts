import { DurableObject } from "cloudflare:workers";
import type { ObjectEnv } from "../env.ts";
import { migrate } from "../support/sqlite.ts";

const MIGRATIONS = [
  "CREATE TABLE windows (key TEXT PRIMARY KEY, hits INTEGER NOT NULL, ends_at INTEGER NOT NULL) WITHOUT ROWID;",
];

const MAX_WINDOWS = 20_000;
const KEPT_WHEN_FULL = 15_000;

/** Counts attempts by callers who have no workspace yet. There is a fixed number of these, each of bounded size. */
export class Throttle extends DurableObject<ObjectEnv> {
  readonly #sql = this.ctx.storage.sql;
  #windows: number;

  constructor(ctx: DurableObjectState, env: ObjectEnv) {
    super(ctx, env);
    migrate(ctx.storage, MIGRATIONS);
    this.#windows = this.#count();
  }

  /** Counts one attempt. Answers 0 when it may go ahead, or else the seconds until one may. */
  hit(key: string, limit: number, seconds: number): number {
    const now = Date.now();
    const [window] = this.#sql.exec<{ hits: number; ends_at: number }>("SELECT * FROM windows WHERE key = ?", key);
    if (window && window.ends_at > now) {
      if (window.hits >= limit) return Math.ceil((window.ends_at - now) / 1_000);
      this.#sql.exec("UPDATE windows SET hits = hits + 1 WHERE key = ?", key);
      return 0;
    }
    if (!window && ++this.#windows > MAX_WINDOWS) this.#makeRoom(now);
    this.#sql.exec("INSERT OR REPLACE INTO windows VALUES (?, 1, ?)", key, now + seconds * 1_000);
    return 0;
  }

  /** Takes back an attempt, for limits that count only failures. */
  refund(key: string): void {
    this.#sql.exec("UPDATE windows SET hits = hits - 1 WHERE key = ? AND hits > 0", key);
  }

  /** The busiest windows stay, so that a flood of new callers cannot evict a count that is near its limit. */
  #makeRoom(now: number): void {
    this.#sql.exec("DELETE FROM windows WHERE ends_at <= ?", now);
    const surplus = "SELECT key FROM windows ORDER BY hits DESC, ends_at DESC LIMIT -1 OFFSET ?";
    this.#sql.exec(`DELETE FROM windows WHERE key IN (${surplus})`, KEPT_WHEN_FULL);
    this.#windows = this.#count() + 1;
  }

  #count(): number {
    return this.#sql.exec<{ rows: number }>("SELECT count(*) AS rows FROM windows").one().rows;
  }
}
