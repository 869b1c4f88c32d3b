import * as z from "zod";
import { Gist, gistOf } from "../../src/core/errors/likeness.ts";
import { recognise } from "../../src/core/errors/recognise.ts";
import { selectJson } from "../support/sqlite.ts";

// The text is apart from the error's record, so that counting a sighting does not rewrite 256 KB.
export const INDEX_TABLES = `
  CREATE TABLE error_texts (id INTEGER PRIMARY KEY, signature TEXT NOT NULL, gist TEXT NOT NULL, text TEXT NOT NULL);
  CREATE VIRTUAL TABLE error_words USING fts5(
    words, content = '', contentless_delete = 1, detail = none, tokenize = "ascii tokenchars '_'"
  );`;

/** No search reads more rows than this, so its cost does not grow with the project. */
const PER_SEARCH = 8;
const WORDS_SEARCHED = 16;
const MAX_CANDIDATES = 24;
const PHRASE_CHARS = 200;

const Candidate = z.object({ signature: z.string(), gist: Gist });

/** Each error's first text, and the words by which a near one finds it. */
export class ErrorIndex {
  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
  }

  add(signature: string, text: string): void {
    const gist = gistOf(recognise(text).errors[0]);
    const words = gist.statements.flatMap(({ words }) => [phraseOf(words), ...words]);
    this.#sql.exec(
      "INSERT INTO error_texts (signature, gist, text) VALUES (?, ?, ?)",
      signature,
      JSON.stringify(gist),
      text,
    );
    this.#sql.exec("INSERT INTO error_words (rowid, words) VALUES (last_insert_rowid(), ?)", words.join(" "));
  }

  remove(signature: string): void {
    for (const { id } of this.#sql
      .exec("DELETE FROM error_texts WHERE signature = ? RETURNING id", signature)
      .toArray()) {
      this.#sql.exec("DELETE FROM error_words WHERE rowid = ?", id);
    }
  }

  candidates({ statements }: Gist): z.infer<typeof Candidate>[] {
    const words = [...new Set(statements.flatMap((statement) => statement.words))].slice(0, WORDS_SEARCHED);
    const rarestFirst = words
      .map((word) => ({ word, ids: this.#newestWith([word]) }))
      .filter(({ ids }) => ids.length > 0)
      .sort((a, b) => a.ids.length - b.ids.length);
    if (rarestFirst.length === 0) return [];

    const ids = new Set([
      ...statements.flatMap((statement) => this.#newestWith([phraseOf(statement.words)])),
      // Words that are each common can still be rare together.
      ...this.#newestWith(rarestFirst.map(({ word }) => word)),
      ...rarestFirst.flatMap((posting) => posting.ids),
    ]);
    return selectJson(
      this.#sql,
      Candidate,
      `SELECT json_object('signature', signature, 'gist', json(gist)) FROM error_texts
       WHERE id IN (SELECT value FROM json_each(?))`,
      JSON.stringify([...ids].slice(0, MAX_CANDIDATES)),
    );
  }

  /** A word holds only letters, digits and underscores, so quotes are all that it needs to stay a word. */
  #newestWith(words: string[]): number[] {
    const query = words.map((word) => `"${word}"`).join(" AND ");
    const rows = this.#sql.exec("SELECT rowid FROM error_words(?) ORDER BY rowid DESC LIMIT ?", query, PER_SEARCH);
    return Array.from(rows.raw(), ([id]) => Number(id));
  }
}

/** A whole statement as one word, which finds the errors that say exactly the same however many say nearly that. */
function phraseOf(words: string[]): string {
  return `_${words.join("_")}`.slice(0, PHRASE_CHARS).toWellFormed();
}
