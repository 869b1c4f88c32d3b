import * as z from "zod";
import { Gist, gistOf } from "../../src/core/errors/likeness.ts";
import { recognise } from "../../src/core/errors/recognise.ts";
import { selectJson } from "../support/sqlite.ts";
import { WordSearch } from "./word-search.ts";

// The text is apart from the error's record, so that counting a sighting does not rewrite 256 KB.
export const INDEX_TABLES = `
  CREATE TABLE error_texts (id INTEGER PRIMARY KEY, signature TEXT NOT NULL, gist TEXT NOT NULL, text TEXT NOT NULL);
  CREATE VIRTUAL TABLE error_words USING fts5(
    words, content = '', contentless_delete = 1, detail = none, tokenize = "ascii tokenchars '_'"
  );`;

const PER_SEARCH = 8;
const MAX_CANDIDATES = 24;
const PHRASE_CHARS = 200;

const Candidate = z.object({ signature: z.string(), gist: Gist });

/** Each error's first text, and the words by which a near one finds it. */
export class ErrorIndex {
  readonly #sql: SqlStorage;
  readonly #search: WordSearch;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
    this.#search = new WordSearch(sql, "error_words", PER_SEARCH);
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

  gistOf(signature: string): Gist | undefined {
    return selectJson(this.#sql, Gist, "SELECT gist FROM error_texts WHERE signature = ?", signature)[0];
  }

  textOf(signature: string): string | undefined {
    const query = "SELECT text FROM error_texts WHERE signature = ?";
    return this.#sql.exec<{ text: string }>(query, signature).toArray()[0]?.text;
  }

  remove(signature: string): void {
    for (const { id } of this.#sql
      .exec("DELETE FROM error_texts WHERE signature = ? RETURNING id", signature)
      .toArray()) {
      this.#sql.exec("DELETE FROM error_words WHERE rowid = ?", id);
    }
  }

  dropDeleted(): void {
    this.#search.dropDeleted();
  }

  candidates({ statements }: Gist): z.infer<typeof Candidate>[] {
    const near = this.#search.near([...new Set(statements.flatMap(({ words }) => words))]);
    if (near.length === 0) return [];
    const ids = new Set([...statements.flatMap(({ words }) => this.#search.newestWith([phraseOf(words)])), ...near]);
    return selectJson(
      this.#sql,
      Candidate,
      `SELECT json_object('signature', signature, 'gist', json(gist)) FROM error_texts
       WHERE id IN (SELECT value FROM json_each(?))`,
      JSON.stringify([...ids].slice(0, MAX_CANDIDATES)),
    );
  }
}

/** A whole statement as one word, which finds the errors that say exactly the same however many say nearly that. */
function phraseOf(words: string[]): string {
  return `_${words.join("_")}`.slice(0, PHRASE_CHARS).toWellFormed();
}
