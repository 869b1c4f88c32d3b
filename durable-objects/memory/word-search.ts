const WORDS_SEARCHED = 16;

/** An FTS5 table of words. No search reads more than `perSearch` rows, so its cost does not grow with the project. */
export class WordSearch {
  readonly #sql: SqlStorage;
  readonly #table: string;
  readonly #perSearch: number;

  constructor(sql: SqlStorage, table: "error_words" | "recall_words", perSearch: number) {
    this.#sql = sql;
    this.#table = table;
    this.#perSearch = perSearch;
  }

  /** A deleted row is only marked, and its words stay in the index until that is written afresh. */
  dropDeleted(): void {
    this.#sql.exec(`INSERT INTO ${this.#table} (${this.#table}) VALUES ('optimize')`);
  }

  /** The rows that have all of the words that any row has, then those that have the rarest. */
  near(words: string[]): number[] {
    const rarestFirst = words
      .slice(0, WORDS_SEARCHED)
      .map((word) => ({ word, ids: this.newestWith([word]) }))
      .filter(({ ids }) => ids.length > 0)
      .sort((a, b) => a.ids.length - b.ids.length);
    if (rarestFirst.length === 0) return [];
    // Words that are each common can still be rare together.
    return [...this.newestWith(rarestFirst.map(({ word }) => word)), ...rarestFirst.flatMap(({ ids }) => ids)];
  }

  /** A word holds no ASCII punctuation but underscores, so quotes are all that it needs to stay a word. */
  newestWith(words: string[]): number[] {
    const query = words.map((word) => `"${word}"`).join(" AND ");
    const rows = this.#sql.exec(
      `SELECT rowid FROM ${this.#table}(?) ORDER BY rowid DESC LIMIT ?`,
      query,
      this.#perSearch,
    );
    return Array.from(rows.raw(), ([id]) => Number(id));
  }
}
