import * as z from "zod";
import { buildGist, Gist, scoreLikeness } from "../../src/core/errors/likeness.ts";
import { type RecognisedError, recognise } from "../../src/core/errors/recognise.ts";
import { ErrorRecord } from "../../src/core/memory/record.ts";
import { shortenPath } from "../../src/core/search/query.ts";
import { selectJson } from "../support/sqlite.ts";

// The text is apart from the error's record, so that counting a sighting does not rewrite it.
export const INDEX_TABLES = `
  CREATE TABLE error_texts (id INTEGER PRIMARY KEY, signature TEXT NOT NULL, gist TEXT NOT NULL, text TEXT NOT NULL);
  CREATE VIRTUAL TABLE error_words USING fts5(
    words, content = '', contentless_delete = 1, detail = none, tokenize = "ascii tokenchars '_'"
  );`;

/** Released with a second index, for `debug_recall`, which Postgres now answers. `DROP_RECALL_TABLES` removes it. */
export const RECALL_TABLES = `
  CREATE INDEX error_texts_by_signature ON error_texts (signature);
  CREATE VIRTUAL TABLE recall_words USING fts5(
    words, content = '', contentless_delete = 1, detail = none, tokenize = ascii
  );
  CREATE TABLE unindexed AS SELECT signature FROM errors WHERE record -> 'fix' IS NOT NULL;`;

/** A rebuild that was cut off has left drafts of them. */
export const DROP_RECALL_TABLES = `
  DROP TABLE recall_words; DROP TABLE IF EXISTS draft_recall_words;
  DROP TABLE unindexed; DROP TABLE IF EXISTS draft_unindexed;`;

export const TEST_INDEX = "CREATE INDEX error_texts_by_test ON error_texts (gist ->> 'test');";

const FAILURES_PER_TEST = 50;
const PER_SEARCH = 8;
const WORDS_SEARCHED = 16;
const CONTEXT_CHARS = 2_000;
const MAX_CANDIDATES = 24;
const PHRASE_CHARS = 200;

const Candidate = z.object({ signature: z.string(), gist: Gist });
const CANDIDATES = "SELECT json_object('signature', signature, 'gist', json(gist)) FROM error_texts";

const StoredGist = Gist.extend({
  /** The error's file as its text prints it, for when no checkout has said which of the project's that is. */
  path: z.string().optional(),
  /** What people find it by, besides its headline and its fixes. */
  context: z.string().optional(),
});

const StoredError = z.object({ signature: z.string(), record: ErrorRecord, gist: Gist });
export type ComparedError = z.infer<typeof StoredError> & { likeness: number };

/** Each error's first text, and the words by which a lookup of a similar error finds it. */
export class ErrorIndex {
  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
  }

  add(signature: string, text: string): void {
    const { errors } = recognise(text);
    const error = errors.find((each) => each.signature === signature) ?? errors[0];
    const path = error.locations[0] && shortenPath(error.locations[0].file);
    const gist = { ...buildGist(error), path, context: describeContext(error) };
    const words = gist.statements.flatMap(({ words }) => [joinPhrase(words), ...words]);
    const insert = "INSERT INTO error_texts (signature, gist, text) VALUES (?, ?, ?)";
    this.#sql.exec(insert, signature, JSON.stringify(gist), text);
    this.#sql.exec("INSERT INTO error_words (rowid, words) VALUES (last_insert_rowid(), ?)", words.join(" "));
  }

  readGist(signature: string): z.infer<typeof StoredGist> | undefined {
    return selectJson(this.#sql, StoredGist, "SELECT gist FROM error_texts WHERE signature = ?", signature)[0];
  }

  readText(signature: string): string | undefined {
    const query = "SELECT text FROM error_texts WHERE signature = ?";
    return this.#sql.exec<{ text: string }>(query, signature).toArray()[0]?.text;
  }

  remove(signature: string): void {
    const removed = this.#sql.exec("DELETE FROM error_texts WHERE signature = ? RETURNING id", signature).toArray();
    for (const { id } of removed) this.#sql.exec("DELETE FROM error_words WHERE rowid = ?", id);
  }

  /** A deleted row is only marked, and its words stay in the index until that is written afresh. */
  dropDeleted(): void {
    this.#sql.exec("INSERT INTO error_words (error_words) VALUES ('optimize')");
  }

  listTestFailures(test: string): z.infer<typeof Candidate>[] {
    const query = `${CANDIDATES} WHERE gist ->> 'test' = ? ORDER BY id DESC LIMIT ${FAILURES_PER_TEST}`;
    return selectJson(this.#sql, Candidate, query, test);
  }

  candidates({ statements, test }: Gist): z.infer<typeof Candidate>[] {
    const ofTest = test === undefined ? [] : this.listTestFailures(test).slice(0, PER_SEARCH);
    const near = this.#findNear([...new Set(statements.flatMap(({ words }) => words))]);
    if (near.length === 0) return ofTest;
    const ids = new Set([...statements.flatMap(({ words }) => this.#findNewest([joinPhrase(words)])), ...near]);
    const query = `${CANDIDATES} WHERE id IN (SELECT value FROM json_each(?))`;
    const byWords = selectJson(this.#sql, Candidate, query, JSON.stringify([...ids].slice(0, MAX_CANDIDATES)));
    return [...ofTest, ...byWords.filter(({ signature }) => !ofTest.some((other) => other.signature === signature))];
  }

  /** The errors with these signatures. With `near`, also those that may be like it, each with how alike it is. */
  read(signatures: string[], near?: Gist): ComparedError[] {
    const wanted = [...signatures, ...(near ? this.candidates(near) : []).map(({ signature }) => signature)];
    const query = `SELECT json_object('signature', signature, 'record', json(record), 'gist', json(gist))
      FROM error_texts JOIN errors USING (signature) WHERE signature IN (SELECT value FROM json_each(?))`;
    const errors = selectJson(this.#sql, StoredError, query, JSON.stringify(wanted));
    return errors.map((error) => ({ ...error, likeness: near ? scoreLikeness(near, error.gist) : 0 }));
  }

  /** The rows that have all of the words that any row has, and those that have the rarest. */
  #findNear(words: string[]): number[] {
    const rarestFirst = words
      .slice(0, WORDS_SEARCHED)
      .map((word) => ({ word, ids: this.#findNewest([word]) }))
      .filter(({ ids }) => ids.length > 0)
      .sort((a, b) => a.ids.length - b.ids.length);
    const singly = rarestFirst.flatMap(({ ids }) => ids);
    // Every row with a rare word is found already. Words that are each common can still be rare together, but
    // intersecting them walks their lists, which grow with the project.
    if (rarestFirst.length < 2 || rarestFirst.some(({ ids }) => ids.length < PER_SEARCH)) return singly;
    return [...this.#findNewest(rarestFirst.map(({ word }) => word)), ...singly];
  }

  /** A word holds no ASCII punctuation but underscores, so quotes are all that it needs to stay a word. */
  #findNewest(words: string[]): number[] {
    const query = words.map((word) => `"${word}"`).join(" AND ");
    const rows = this.#sql.exec("SELECT rowid FROM error_words(?) ORDER BY rowid DESC LIMIT ?", query, PER_SEARCH);
    return Array.from(rows.raw(), ([id]) => Number(id));
  }
}

/** Frames of dependencies are left out, since unrelated errors share them. */
function describeContext({ testName, message, locations, frames, causes }: RecognisedError): string {
  const own = [frames, ...causes.map((cause) => cause.frames)].flat().filter(({ origin }) => origin === "own");
  const texts = [
    testName,
    ...[...locations, ...own].flatMap(({ folder, file }) => [folder, file]),
    ...own.map((frame) => frame.function),
    ...causes.flatMap((cause) => [cause.type, cause.message]),
    message,
  ];
  return [...new Set(texts)].join("\n").slice(0, CONTEXT_CHARS).toWellFormed();
}

/** A whole statement as one word, which finds the errors that say exactly the same however many say nearly that. */
function joinPhrase(words: string[]): string {
  return `_${words.join("_")}`.slice(0, PHRASE_CHARS).toWellFormed();
}
