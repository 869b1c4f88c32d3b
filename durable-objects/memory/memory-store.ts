import * as z from "zod";
import { digest } from "../../src/core/digest.ts";
import { FixText, type MemoryEvent, type Report } from "../../src/core/memory/events.ts";
import { applyEvent, ErrorRecord } from "../../src/core/memory/record.ts";
import { selectJson } from "../support/sqlite.ts";

// An error's text is apart from its record, so that counting a sighting does not rewrite 256 KB.
export const MEMORY_TABLES = `
  CREATE TABLE errors (signature TEXT PRIMARY KEY, record TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE error_texts (signature TEXT NOT NULL UNIQUE, text TEXT NOT NULL);
  CREATE TABLE logs (id TEXT PRIMARY KEY, log TEXT NOT NULL) WITHOUT ROWID;`;

/** As much of one `debug_error` answer as a report on it needs. */
const Log = z.object({
  signature: z.string(),
  offered: z.array(FixText),
  shown: z.string().optional(),
  /** A fingerprint of each report taken. */
  reports: z.array(z.string()),
  /** Whether one of them stored a fix. */
  settled: z.boolean(),
});
export type Log = z.infer<typeof Log>;

export function fingerprint({ result, fixRank = 1, finalFix, actualFix }: Report): string {
  return digest(JSON.stringify([result, fixRank, finalFix, actualFix])).slice(0, 16);
}

/** A project's memory in SQLite. `apply` is its only writer, so replaying the events rebuilds it. */
export class MemoryStore {
  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
  }

  record(signature: string): ErrorRecord | undefined {
    return selectJson(this.#sql, ErrorRecord, "SELECT record FROM errors WHERE signature = ?", signature)[0];
  }

  log(id: string): Log | undefined {
    return selectJson(this.#sql, Log, "SELECT log FROM logs WHERE id = ?", id)[0];
  }

  apply(event: MemoryEvent): ErrorRecord {
    const { signature } = event;
    const before = this.record(signature);
    const after = applyEvent(before, event);
    this.#sql.exec("INSERT OR REPLACE INTO errors VALUES (?, ?)", signature, JSON.stringify(after));

    if (event.type === "sighted") {
      if (!before) this.#sql.exec("INSERT INTO error_texts VALUES (?, ?)", signature, event.text);
      const shown = event.offered.length === 0 ? before?.fix?.text : undefined;
      this.#putLog(event.logId, { signature, offered: event.offered, shown, reports: [], settled: false });
    } else {
      const log = Log.parse(this.log(event.logId));
      const reports = [...log.reports, fingerprint(event.report)];
      this.#putLog(event.logId, { ...log, reports, settled: event.lesson.held !== undefined });
    }
    return after;
  }

  #putLog(id: string, log: Log): void {
    this.#sql.exec("INSERT OR REPLACE INTO logs VALUES (?, ?)", id, JSON.stringify(log));
  }
}
