import * as z from "zod";
import { Gist, gistOf } from "../../src/core/errors/likeness.ts";
import { recognise } from "../../src/core/errors/recognise.ts";
import { isAbsolutePath } from "../../src/core/projects/checkout.ts";
import { selectJson } from "../support/sqlite.ts";
import { WordSearch } from "./word-search.ts";

// The text is apart from the error's record, so that counting a sighting does not rewrite it.
export const INDEX_TABLES = `
  CREATE TABLE error_texts (id INTEGER PRIMARY KEY, signature TEXT NOT NULL, gist TEXT NOT NULL, text TEXT NOT NULL);
  CREATE VIRTUAL TABLE error_words USING fts5(
    words, content = '', contentless_delete = 1, detail = none, tokenize = "ascii tokenchars '_'"
  );`;

export const TEST_INDEX = "CREATE INDEX error_texts_by_test ON error_texts (gist ->> 'test');";

const FAILURES_PER_TEST = 50;
const PER_SEARCH = 8;
const MAX_CANDIDATES = 24;
const PHRASE_CHARS = 200;

const Candidate = z.object({ signature: z.string(), gist: Gist });
const CANDIDATES = "SELECT json_object('signature', signature, 'gist', json(gist)) FROM error_texts";

/** `path` is the error's file as its text prints it, for when no checkout has said which of the project's that is. */
const StoredGist = Gist.extend({ path: z.string().optional() });

/** Each error's first text, and the words by which a near one finds it. */
export class ErrorIndex {
  readonly #sql: SqlStorage;
  readonly #search: WordSearch;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
    this.#search = new WordSearch(sql, "error_words", PER_SEARCH);
  }

  add(signature: string, text: string): void {
    const { errors } = recognise(text);
    const error = errors.find((each) => each.signature === signature) ?? errors[0];
    const gist = { ...gistOf(error), path: error.locations[0] && shortPath(error.locations[0].file) };
    const words = gist.statements.flatMap(({ words }) => [phraseOf(words), ...words]);
    this.#sql.exec(
      "INSERT INTO error_texts (signature, gist, text) VALUES (?, ?, ?)",
      signature,
      JSON.stringify(gist),
      text,
    );
    this.#sql.exec("INSERT INTO error_words (rowid, words) VALUES (last_insert_rowid(), ?)", words.join(" "));
  }

  gistOf(signature: string): z.infer<typeof StoredGist> | undefined {
    return selectJson(this.#sql, StoredGist, "SELECT gist FROM error_texts WHERE signature = ?", signature)[0];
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

  failuresOfTest(test: string): z.infer<typeof Candidate>[] {
    const query = `${CANDIDATES} WHERE gist ->> 'test' = ? ORDER BY id DESC LIMIT ${FAILURES_PER_TEST}`;
    return selectJson(this.#sql, Candidate, query, test);
  }

  candidates({ statements, test }: Gist): z.infer<typeof Candidate>[] {
    const ofTest = test === undefined ? [] : this.failuresOfTest(test).slice(0, PER_SEARCH);
    const near = this.#search.near([...new Set(statements.flatMap(({ words }) => words))]);
    if (near.length === 0) return ofTest;
    const ids = new Set([...statements.flatMap(({ words }) => this.#search.newestWith([phraseOf(words)])), ...near]);
    const query = `${CANDIDATES} WHERE id IN (SELECT value FROM json_each(?))`;
    const byWords = selectJson(this.#sql, Candidate, query, JSON.stringify([...ids].slice(0, MAX_CANDIDATES)));
    return [...ofTest, ...byWords.filter(({ signature }) => !ofTest.some((other) => other.signature === signature))];
  }
}

/** Where an absolute path's project begins is not known, and its end is enough to tell namesakes apart. */
function shortPath(file: string): string {
  const names = file.split(/[\\/]/).filter((name) => name !== "" && name !== ".");
  const source = names.lastIndexOf("src");
  return (isAbsolutePath(file) ? names.slice(source >= 0 ? source : -2) : names).join("/");
}

/** A whole statement as one word, which finds the errors that say exactly the same however many say nearly that. */
function phraseOf(words: string[]): string {
  return `_${words.join("_")}`.slice(0, PHRASE_CHARS).toWellFormed();
}
