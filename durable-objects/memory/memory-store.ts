import * as z from "zod";
import type { LatestRun } from "../../src/core/ci/history.ts";
import { digest } from "../../src/core/digest.ts";
import type { Gist } from "../../src/core/errors/likeness.ts";
import { isCurrent, isWeak } from "../../src/core/errors/signature/sign.ts";
import { formatFix } from "../../src/core/memory/advice.ts";
import type { ErrorKey } from "../../src/core/memory/error-key.ts";
import { FixText, type Forgotten, type MemoryEvent, type Report } from "../../src/core/memory/events.ts";
import {
  findNeighbours,
  type MemoryReader,
  type Neighbour,
  type PreviousAnswer,
} from "../../src/core/memory/lookup.ts";
import { applyEvent, ErrorRecord } from "../../src/core/memory/record.ts";
import { currentSignature, listChangedErrors } from "../../src/core/memory/resign.ts";
import { digestTest, mayBeSameFailure, TestDigests } from "../../src/core/memory/test-digests.ts";
import type { ObjectEnv } from "../env.ts";
import type { Alarm } from "../support/alarm.ts";
import { exists, selectJson } from "../support/sqlite.ts";
import { type CiDetails, readCiDetails } from "./ci-details.ts";
import { CiStore } from "./ci-store.ts";
import { ErrorIndex, INDEX_TABLES } from "./error-index.ts";
import { FormerErrors } from "./former-errors.ts";

export const MEMORY_TABLES = `
  CREATE TABLE errors (signature TEXT PRIMARY KEY, record TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE logs (id TEXT PRIMARY KEY, log TEXT NOT NULL) WITHOUT ROWID;
  ${INDEX_TABLES}`;

export const APPLIED_EVENTS_TABLES = `
  CREATE TABLE journaled (session TEXT, entry TEXT, PRIMARY KEY (session, entry)) WITHOUT ROWID;
  CREATE TABLE deleted_sessions (id TEXT PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE imports (source TEXT PRIMARY KEY, seq INTEGER NOT NULL) WITHOUT ROWID;`;

/** These outlast a forgotten error, so that a proof sent again does not bring it back. */
export const PROOFS_TABLE = "CREATE TABLE proofs (id TEXT PRIMARY KEY) WITHOUT ROWID;";

export const TOMBSTONES_TABLE = `
  CREATE TABLE tombstones (signature TEXT PRIMARY KEY, at INTEGER NOT NULL, test TEXT) WITHOUT ROWID;
  CREATE INDEX tombstones_by_name ON tombstones (test ->> 'name');
  CREATE INDEX tombstones_by_line ON tombstones (test ->> 'line');`;

const OfTest = z.object({ at: z.number(), test: TestDigests });

/** The parts of a `debug_error` answer that are needed to interpret a report on it. */
const Log = z.object({
  signature: z.string(),
  rootCause: z.string().optional(),
  offered: z.array(FixText),
  shown: z.string().optional(),
  /** A digest of each report that was accepted. */
  reports: z.array(z.string()),
  /** Whether one of them stored a fix. */
  settled: z.boolean(),
});
type Log = z.infer<typeof Log>;

const MAX_NEIGHBOURS = 5;

/** All that memory holds on one error, for a person to read. */
export interface ErrorDetails extends Neighbour {
  /** As it was first seen. */
  text: string;
  similar: Neighbour[];
  ci: CiDetails | undefined;
}

/** What the parts of one project's object share. */
export interface MemoryContext {
  ctx: DurableObjectState;
  env: ObjectEnv;
  store: MemoryStore;
  alarm: Alarm;
}

export function digestReport({ result, fixRank = 1, finalFix, actualFix }: Report): string {
  return digest(JSON.stringify([result, fixRank, finalFix, actualFix])).slice(0, 16);
}

/** A project's memory in SQLite. `apply` is its only writer, so replaying the events rebuilds it. */
export class MemoryStore implements MemoryReader {
  readonly appliedEvents: AppliedEvents;
  readonly tombstones: Tombstones;
  readonly formerErrors: FormerErrors;
  readonly index: ErrorIndex;
  readonly ci: CiStore;
  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.appliedEvents = new AppliedEvents(sql);
    this.tombstones = new Tombstones(sql);
    this.formerErrors = new FormerErrors(sql);
    this.#sql = sql;
    this.index = new ErrorIndex(sql);
    this.ci = new CiStore(sql);
  }

  record(signature: string): ErrorRecord | undefined {
    return selectJson(this.#sql, ErrorRecord, "SELECT record FROM errors WHERE signature = ?", signature)[0];
  }

  candidates(gist: Gist): ReturnType<MemoryReader["candidates"]> {
    return this.index.candidates(gist);
  }

  listTestFailures(test: string): ReturnType<MemoryReader["listTestFailures"]> {
    return this.index.listTestFailures(test);
  }

  readLatestRun(): LatestRun | undefined {
    return this.ci.readLatest();
  }

  /** Today's signature for an error that may be named by an old one, or for a session about it. */
  currentSignature(signature: string, sessionId?: string): string {
    return currentSignature(signature, this.formerErrors, sessionId);
  }

  /** Whether any record has a signature of an earlier version. Each version is one range of the key, read once. */
  hasOldSignatures(after = ""): boolean {
    const { first } = this.#sql.exec("SELECT min(signature) AS first FROM errors WHERE signature > ?", after).one();
    if (typeof first !== "string") return false;
    return !isCurrent(first) || this.hasOldSignatures(`${first.split(":", 1)[0]};`);
  }

  readDetails(signature: string, now: number): ErrorDetails | undefined {
    const [record, gist] = [this.record(signature), this.index.readGist(signature)];
    if (!record) return undefined;
    const similar = gist ? findNeighbours({ signature, gist }, this, now, MAX_NEIGHBOURS) : [];
    const [text, ci] = [this.index.readText(signature) ?? "", readCiDetails(this, { signature, gist }, record, now)];
    return { signature, record, file: record.file ?? gist?.path, text, similar, ci };
  }

  log(id: string): Log | undefined {
    return selectJson(this.#sql, Log, "SELECT log FROM logs WHERE id = ?", id)[0];
  }

  answer(logId: string): PreviousAnswer | undefined {
    const log = this.log(logId);
    if (!log || (!log.rootCause && log.offered.length === 0)) return undefined;
    return { rootCause: log.rootCause, fixes: log.offered.map(formatFix) };
  }

  apply(event: MemoryEvent): ErrorRecord | undefined {
    this.appliedEvents.apply(event);
    return this.#fold(event);
  }

  /** Applies an event that has been applied before, here or in storage that is lost. */
  replay(event: MemoryEvent): void {
    this.appliedEvents.add(event);
    this.#fold(event);
  }

  /** Replaces these errors' records and logs with the result of folding `events`. */
  replace(signatures: string[], events: MemoryEvent[]): void {
    this.#forget(signatures);
    for (const event of events) this.#fold(event);
  }

  #fold(event: MemoryEvent): ErrorRecord | undefined {
    if (event.type === "forgotten") this.tombstones.add(event);
    if (event.type === "ran") this.ci.putJob(event);
    const [own] = listChangedErrors(event, this.formerErrors).map((signature) => {
      const copy = { ...event, signature };
      this.formerErrors.add(copy);
      return this.#foldInto(copy);
    });
    return own;
  }

  #foldInto(event: MemoryEvent): ErrorRecord | undefined {
    const { signature } = event;
    const before = this.record(signature);
    const after = applyEvent(before, event);
    if (after === before) return after;
    if (!after) {
      this.#forget([signature]);
      return undefined;
    }
    this.#sql.exec("INSERT OR REPLACE INTO errors VALUES (?, ?)", signature, JSON.stringify(after));
    if (!before && "text" in event) this.index.add(signature, event.text);

    if (event.type === "sighted" && !event.isFromRun) {
      const { rootCause, offered } = event;
      const shown = offered.length === 0 && before?.fix && !isWeak(signature) ? formatFix(before.fix) : undefined;
      this.#putLog(event.logId, { signature, rootCause, offered, shown, reports: [], settled: false });
    } else if (event.type === "reported") {
      const [report, settled] = [digestReport(event.report), event.lesson.held !== undefined];
      this.#changeLog(event.logId, (log) => ({ ...log, reports: [...log.reports, report], settled }));
    } else if (event.type === "observed" && event.logId) {
      this.#changeLog(event.logId, (log) => ({ ...log, settled: true }));
    } else if (event.type === "tested") {
      this.ci.putError(event);
    }
    return after;
  }

  /** In a replay a log can be missing: its sighting was parked, and lost with the object's storage. */
  #changeLog(id: string, change: (log: Log) => Log): void {
    const log = this.log(id);
    if (log) this.#putLog(id, change(log));
  }

  #forget(signatures: string[]): void {
    for (const signature of signatures) {
      this.#sql.exec("DELETE FROM errors WHERE signature = ?", signature);
      this.formerErrors.remove(signature);
      this.index.remove(signature);
      this.ci.removeError(signature);
    }
    const ofErrors = "log ->> 'signature' IN (SELECT value FROM json_each(?))";
    this.#sql.exec(`DELETE FROM logs WHERE ${ofErrors}`, JSON.stringify(signatures));
    this.index.dropDeleted();
  }

  #putLog(id: string, log: Log): void {
    this.#sql.exec("INSERT OR REPLACE INTO logs VALUES (?, ?)", id, JSON.stringify(log));
  }
}

/** The journal entries, proofs and imported events that memory has applied, so that sending one again changes nothing. */
class AppliedEvents {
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
    if (event.type !== "journaled") return false;
    return exists(this.#sql, "journaled WHERE session = ? AND entry = ?", event.sessionId, event.entryId);
  }
}

/** When each error was last forgotten, so that a late proof cannot bring it back. A rebuild only adds to it. */
class Tombstones {
  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
  }

  add({ signature, at, test }: Forgotten): void {
    const upsert = `INSERT INTO tombstones VALUES (?, ?, ?)
       ON CONFLICT DO UPDATE SET at = excluded.at, test = excluded.test WHERE excluded.at >= at`;
    this.#sql.exec(upsert, signature, at, test ? JSON.stringify(test) : null);
  }

  timesBySignature(signatures: string[]): number[] {
    const query = "SELECT at FROM tombstones WHERE signature IN (SELECT value FROM json_each(?))";
    return selectJson(this.#sql, z.number(), query, JSON.stringify(signatures));
  }

  timesByTest({ signature, gist }: ErrorKey): number[] {
    const own = isWeak(signature) ? undefined : digestTest(gist);
    if (!own) return [];
    const query = `SELECT json_object('at', at, 'test', json(test)) FROM tombstones
      WHERE test ->> 'name' = ? OR test ->> 'line' = ?`;
    return selectJson(this.#sql, OfTest, query, own.name ?? null, own.line ?? null)
      .filter(({ test }) => mayBeSameFailure(own, test))
      .map(({ at }) => at);
  }
}
