const WORDS_SEARCHED = 16;

/** An FTS5 table of words. No search gives more than `perSearch` rows. */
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

  /** The rows that have all of the words that any row has, and those that have the rarest. */
  near(words: string[]): number[] {
    const rarestFirst = words
      .slice(0, WORDS_SEARCHED)
      .map((word) => ({ word, ids: this.newestWith([word]) }))
      .filter(({ ids }) => ids.length > 0)
      .sort((a, b) => a.ids.length - b.ids.length);
    const singly = rarestFirst.flatMap(({ ids }) => ids);
    // Every row with a rare word is found already. Words that are each common can still be rare together, but
    // intersecting them walks their lists, which grow with the project.
    if (rarestFirst.length < 2 || rarestFirst.some(({ ids }) => ids.length < this.#perSearch)) return singly;
    return [...this.newestWith(rarestFirst.map(({ word }) => word)), ...singly];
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
