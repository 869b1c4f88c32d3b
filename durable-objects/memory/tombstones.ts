import * as z from "zod";
import { isWeak } from "../../src/core/errors/signature/sign.ts";
import type { ErrorKey } from "../../src/core/memory/error-key.ts";
import type { Forgotten } from "../../src/core/memory/events.ts";
import { digestTest, mayBeSameFailure, TestDigests } from "../../src/core/memory/test-digests.ts";
import { selectJson } from "../support/sqlite.ts";

export const TOMBSTONES_TABLE = `
  CREATE TABLE tombstones (signature TEXT PRIMARY KEY, at INTEGER NOT NULL, test TEXT) WITHOUT ROWID;
  CREATE INDEX tombstones_by_name ON tombstones (test ->> 'name');
  CREATE INDEX tombstones_by_line ON tombstones (test ->> 'line');`;

const OfTest = z.object({ at: z.number(), test: TestDigests });

/** When each error was last forgotten, so that a late proof cannot bring it back. A rebuild only adds to it. */
export class Tombstones {
  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
  }

  add({ signature, at, test }: Forgotten): void {
    this.#sql.exec(
      `INSERT INTO tombstones VALUES (?, ?, ?)
       ON CONFLICT DO UPDATE SET at = excluded.at, test = excluded.test WHERE excluded.at >= at`,
      signature,
      at,
      test ? JSON.stringify(test) : null,
    );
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
