import { Failure } from "../../src/core/failure.ts";
import {
  DEFAULT_LIMIT,
  DEFAULT_STORAGE,
  defaultLimit,
  findHardLimitRefusal,
  formatResetTime,
  LIMIT_NAMES,
  type LimitChanges,
  type LimitSettings,
  type LimitUsage,
  OwnLimits,
  PERIODS,
  type Period,
  periodDays,
  type StorageUsage,
  toDayNumber,
} from "../../src/core/limits.ts";
import { exists } from "../support/sqlite.ts";

/** `holds` has a row only while a call runs, so an index on it would cost more in writes than it saved. */
export const USAGE_TABLES = `
  CREATE TABLE usage (day INTEGER PRIMARY KEY, answers INTEGER NOT NULL);
  CREATE TABLE limits (period TEXT PRIMARY KEY, notation TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE holds (id TEXT PRIMARY KEY, day INTEGER NOT NULL, lapses_at INTEGER NOT NULL) WITHOUT ROWID;`;

/** Far longer than any call, so only the hold of a process that died lapses. */
const HOLD_MS = 10 * 60_000;
/** This month and the last. */
const KEPT_DAYS = 62;

/** A workspace's answers by day, its own limits, and a hold for each call that is running. Every change is safe to repeat. */
export class UsageStore {
  readonly #sql: SqlStorage;
  readonly #defaults: LimitSettings;

  constructor(sql: SqlStorage, defaults: LimitSettings) {
    this.#sql = sql;
    this.#defaults = defaults;
  }

  /** Reserves one answer, or throws `limit_reached`. */
  hold(id: string, now: number): void {
    this.#sql.exec("DELETE FROM holds WHERE lapses_at <= ?", now);
    this.#sql.exec("DELETE FROM usage WHERE day < ?", toDayNumber(now) - KEPT_DAYS);
    if (exists(this.#sql, "holds WHERE id = ?", id)) return;
    const refusal = findHardLimitRefusal(this.readUsage(now));
    if (refusal) throw new Failure("limit_reached", refusal);
    this.#sql.exec("INSERT INTO holds VALUES (?, ?, ?)", id, toDayNumber(now), now + HOLD_MS);
  }

  /** Counts the answer on the day that it was reserved. An expired hold counts nothing: another call may have its place. */
  settle(id: string, now: number): void {
    const upsert = `INSERT INTO usage SELECT day, 1 FROM holds WHERE id = ? AND lapses_at > ?
       ON CONFLICT DO UPDATE SET answers = answers + 1`;
    this.#sql.exec(upsert, id, now);
    this.release(id);
  }

  release(id: string): void {
    this.#sql.exec("DELETE FROM holds WHERE id = ?", id);
  }

  setLimits(changes: LimitChanges): void {
    for (const name of LIMIT_NAMES) {
      const notation = changes[name];
      if (notation === DEFAULT_LIMIT) this.#sql.exec("DELETE FROM limits WHERE period = ?", name);
      else if (notation) this.#sql.exec("INSERT OR REPLACE INTO limits VALUES (?, ?)", name, notation);
    }
  }

  readOwnLimits(): OwnLimits {
    return OwnLimits.parse(Object.fromEntries(this.#sql.exec("SELECT period, notation FROM limits").raw()));
  }

  readStorageLimit(): Pick<StorageUsage, "limit" | "is_default"> {
    const own = this.readOwnLimits().storage;
    return { limit: own ?? this.#defaults.DEJABUG_STORAGE_LIMIT ?? DEFAULT_STORAGE, is_default: own === undefined };
  }

  readUsage(now: number): LimitUsage[] {
    return PERIODS.map((period) => this.#readPeriod(period, now));
  }

  #readPeriod(period: Period, now: number): LimitUsage {
    const { first } = periodDays(period, now);
    type Row = { own: string | null; used: number; running: number };
    const query = `SELECT (SELECT notation FROM limits WHERE period = ?) AS own,
                (SELECT coalesce(sum(answers), 0) FROM usage WHERE day >= ?) AS used,
                (SELECT count(*) FROM holds WHERE day >= ? AND lapses_at > ?) AS running`;
    const { own, used, running } = this.#sql.exec<Row>(query, period, first, first, now).one();
    const limit = own ?? defaultLimit(this.#defaults, period);
    return { period, limit, is_default: own === null, used, running, resets_at: formatResetTime(period, now) };
  }
}
