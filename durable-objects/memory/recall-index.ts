import * as z from "zod";
import { stemOf } from "../../src/core/insights/stems.ts";
import { wordsOf } from "../../src/core/journal/words.ts";
import { adviceOf } from "../../src/core/memory/advice.ts";
import { ErrorRecord } from "../../src/core/memory/record.ts";
import { allFixes } from "../../src/core/memory/stored-fixes.ts";
import { selectJson } from "../support/sqlite.ts";
import { WordSearch } from "./word-search.ts";

/** Its rows are numbered as those of `error_texts`. What was stored before it existed waits in `unindexed`. */
export const RECALL_TABLES = `
  CREATE INDEX error_texts_by_signature ON error_texts (signature);
  CREATE VIRTUAL TABLE recall_words USING fts5(
    words, content = '', contentless_delete = 1, detail = none, tokenize = ascii
  );
  CREATE TABLE unindexed AS SELECT signature FROM errors WHERE record -> 'fix' IS NOT NULL;`;

const PER_SEARCH = 20;
const MAX_CANDIDATES = 60;
const ID_OF = "(SELECT id FROM error_texts WHERE signature = ?)";

const Candidate = z.object({ signature: z.string(), record: ErrorRecord, text: z.string() });
export type Candidate = z.infer<typeof Candidate>;
const CANDIDATES = `SELECT json_object('signature', signature, 'record', json(record), 'text', substr(text, 1, 8000))
  FROM error_texts JOIN errors USING (signature)`;

/** Finds errors by the words of their fixes and diagnoses, and of their own headlines and files. */
export class RecallIndex {
  readonly #sql: SqlStorage;
  readonly #search: WordSearch;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
    this.#search = new WordSearch(sql, "recall_words", PER_SEARCH);
  }

  update(signature: string, before: ErrorRecord | undefined, after: ErrorRecord | undefined): void {
    const [was, now] = [before, after].map(searchedTextOf);
    if (was === now) return;
    if (was) this.#sql.exec(`DELETE FROM recall_words WHERE rowid = ${ID_OF}`, signature);
    if (now)
      this.#sql.exec(
        `REPLACE INTO recall_words (rowid, words) VALUES (${ID_OF}, ?)`,
        signature,
        wordsOf(now).map(stemOf).join(" "),
      );
  }

  dropDeleted(): void {
    this.#search.dropDeleted();
  }

  /** The errors with these signatures, and those that share words with the query. */
  candidates(words: string[], signatures: string[]): Candidate[] {
    this.#catchUp();
    const ids = [...new Set(this.#search.near(words.map(stemOf)))].slice(0, MAX_CANDIDATES);
    const where = `WHERE id IN (
      SELECT value FROM json_each(?)
      UNION SELECT id FROM error_texts WHERE signature IN (SELECT value FROM json_each(?))
    )`;
    return selectJson(this.#sql, Candidate, `${CANDIDATES} ${where}`, JSON.stringify(ids), JSON.stringify(signatures));
  }

  #catchUp(): void {
    for (const { signature } of this.#sql
      .exec<{ signature: string }>("DELETE FROM unindexed RETURNING signature")
      .toArray()) {
      const [record] = selectJson(this.#sql, ErrorRecord, "SELECT record FROM errors WHERE signature = ?", signature);
      this.update(signature, undefined, record);
    }
  }
}

/** Empty until there is something to recall. */
function searchedTextOf(record: ErrorRecord | undefined): string {
  if (!record?.fix && !record?.diagnosis) return "";
  const { headline, diagnosis, file } = record;
  const fixes = allFixes(record).map((fix) => [adviceOf(fix), fix.diff?.match(/^\+\+\+ .*/gm)]);
  return [headline, diagnosis?.text, file, fixes].flat(3).join("\n");
}
