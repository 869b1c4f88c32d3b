import * as z from "zod";
import { listWatches, SILENT_MS } from "../../src/core/ci/error-runs.ts";
import type { LatestRun } from "../../src/core/ci/history.ts";
import { JOBS_KEPT } from "../../src/core/ci/jobs.ts";
import { CI_LIMITS } from "../../src/core/ci/report.ts";
import { ErrorRuns, Job, PlacedRun } from "../../src/core/ci/runs.ts";
import { SIGNATURE_VERSION } from "../../src/core/errors/signature/sign.ts";
import type { Ran, Tested } from "../../src/core/memory/events.ts";
import { exists, selectJson } from "../support/sqlite.ts";

export const CI_TABLES = `
  CREATE TABLE ci_jobs (
    signature TEXT PRIMARY KEY, key TEXT NOT NULL, is_default INTEGER NOT NULL, is_green INTEGER NOT NULL,
    position REAL NOT NULL, at INTEGER NOT NULL, latest TEXT NOT NULL, job TEXT NOT NULL
  );
  CREATE INDEX ci_jobs_by_key ON ci_jobs (key, at);
  CREATE INDEX ci_jobs_by_position ON ci_jobs (is_default, position);
  CREATE INDEX ci_jobs_by_colour ON ci_jobs (is_default, is_green, at);
  CREATE TABLE ci_errors (signature TEXT PRIMARY KEY, at INTEGER NOT NULL, runs TEXT NOT NULL);
  CREATE TABLE ci_watches (
    signature TEXT, job TEXT, line TEXT, until REAL NOT NULL, at INTEGER NOT NULL, PRIMARY KEY (signature, job, line)
  ) WITHOUT ROWID;
  CREATE INDEX ci_watches_by_line ON ci_watches (job, line, until);`;

const StoredJob = z.object({ signature: z.string(), job: Job });

/** The latest `ran` event of each job and `tested` event of each error, indexed for a run and for a lookup. */
export class CiStore {
  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
  }

  putJob({ signature, at, job }: Ran): void {
    const last = job.runs.at(-1);
    if (!last) return;
    const columns = [signature, job.key, Number(last.isDefault), Number(last.isGreen), last.position, at];
    const texts = [PlacedRun.parse(last), job].map((value) => JSON.stringify(value));
    this.#sql.exec("REPLACE INTO ci_jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?)", ...columns, ...texts);
  }

  putError({ signature, at, ci }: Tested): void {
    this.removeError(signature);
    this.#sql.exec("INSERT INTO ci_errors VALUES (?, ?, ?)", signature, at, JSON.stringify(ci));
    for (const { job, line, until } of listWatches(ci))
      this.#sql.exec("INSERT INTO ci_watches VALUES (?, ?, ?, ?, ?)", signature, job, line, until, at);
  }

  removeError(signature: string): void {
    this.#sql.exec("DELETE FROM ci_errors WHERE signature = ?", signature);
    this.#sql.exec("DELETE FROM ci_watches WHERE signature = ?", signature);
  }

  readError(signature: string): ErrorRuns | undefined {
    return selectJson(this.#sql, ErrorRuns, "SELECT runs FROM ci_errors WHERE signature = ?", signature)[0];
  }

  /** A job, and the signature that its events have. */
  findJob(key: string): z.infer<typeof StoredJob> | undefined {
    const query = `SELECT json_object('signature', signature, 'job', json(job)) FROM ci_jobs
      WHERE key = ? ORDER BY at DESC LIMIT 1`;
    return selectJson(this.#sql, StoredJob, query, key)[0];
  }

  /** For a new job. Past the limit it takes the signature of the one that has been idle longest, and so replaces it. */
  chooseSignature(key: string, isDefault: boolean): string {
    const query = "SELECT signature FROM ci_jobs WHERE is_default = ? ORDER BY at DESC";
    const stored = this.#sql.exec<{ signature: string }>(query, Number(isDefault)).toArray();
    const own = `${SIGNATURE_VERSION}:${key}`;
    return (stored.length >= JOBS_KEPT.jobs && stored.at(-1)?.signature) || own;
  }

  /** The jobs that reported last, the default branch's first. */
  listJobs(): Job[] {
    return selectJson(this.#sql, Job, "SELECT job FROM ci_jobs ORDER BY is_default DESC, at DESC");
  }

  /** The errors that a run at this position may end, or show to be flaky. */
  listWatched(job: string, line: string, position: number): string[] {
    const query = `SELECT signature FROM ci_watches WHERE job = ? AND line = ? AND until >= ?
      ORDER BY at DESC LIMIT ${CI_LIMITS.watched}`;
    return Array.from(this.#sql.exec<{ signature: string }>(query, job, line, position), (row) => row.signature);
  }

  readLatest(): LatestRun | undefined {
    const query = "SELECT latest FROM ci_jobs ORDER BY is_default DESC, position DESC LIMIT 1";
    const [run] = selectJson(this.#sql, PlacedRun, query);
    const red = "ci_jobs WHERE is_default = 1 AND is_green = 0 AND at > ? LIMIT 1";
    return run && { ...run, isGreen: !exists(this.#sql, red, run.at - SILENT_MS) };
  }

  /** Whether what is stored in this event's place dates from `since` or later. */
  hasState({ type, signature }: Ran | Tested, since: number): boolean {
    const table = type === "ran" ? "ci_jobs" : "ci_errors";
    return exists(this.#sql, `${table} WHERE signature = ? AND at >= ?`, signature, since);
  }
}
