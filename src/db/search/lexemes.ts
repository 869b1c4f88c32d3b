import { digest } from "../../core/digest.ts";
import type { Status } from "../../core/journal/rows.ts";
import type { Field } from "../../core/search/fields.ts";

// A row of the index is one tsvector of lexemes like `9f3c1timeout.t`: the end of its workspace's id, "#" if it is an
// error, a word, and its field. That prefix spares a search the entries of other tenants and of the other kind. It is
// not what keeps tenants apart: the SQL functions do that.

/** The text of a tsquery. */
export type TsQuery = string;

/** `fixed`: it has a fix that worked. `chained`: it has a diagnosis or a causal chain. */
type Flag = Status | "fixed" | "chained";

export const fieldSuffix = (field: Field): string => `.${field[0]}`;

export const matchAll = (queries: TsQuery[]): TsQuery => `(${queries.join("&")})`;
export const matchAny = (queries: TsQuery[]): TsQuery => `(${queries.join("|")})`;
export const matchLexeme = (lexeme: string): TsQuery => `'${lexeme.replace(/['\\]/g, "$&$&")}'`;

export class Lexemes {
  readonly kind: "session" | "error";
  readonly #prefix: string;

  constructor(workspaceId: string, kind: Lexemes["kind"]) {
    this.kind = kind;
    this.#prefix = workspaceId.slice(-5) + (kind === "error" ? "#" : "");
  }

  words(words: string[], field: Field): string[] {
    return words.map((word) => this.#prefix + word + fieldSuffix(field));
  }

  /** Any of a word's spellings, whole, in any of these fields. */
  matchIn(spellings: string[], fields: Field[]): TsQuery {
    return matchAny(fields.flatMap((field) => this.words(spellings, field)).map(matchLexeme));
  }

  matchAnywhere(word: string): TsQuery {
    return `${matchLexeme(`${this.#prefix}${word}.`)}:*`;
  }

  /** One Latin letter or digit starts too many words to mean any of them. */
  matchStart(word: string): TsQuery {
    return /^[a-z\d]$/.test(word) ? this.matchAnywhere(word) : `${matchLexeme(this.#prefix + word)}:*`;
  }

  // Filters are lexemes too, so that one index answers a whole query. No word starts with "=".

  flag(flag: Flag): string {
    return `${this.#prefix}=${flag}`;
  }

  fact(name: string, value: string): string {
    return `${this.#prefix}=${digest(`${name} ${value}`).slice(0, 20)}`;
  }

  /** One for each value that is given. */
  facts({ status, ...facts }: { status?: Status | undefined; [name: string]: string | null | undefined }): string[] {
    const given = Object.entries(facts).flatMap(([name, value]) => (value ? this.fact(name, value) : []));
    return status ? [...given, this.flag(status)] : given;
  }

  sameError(words: string[]): string {
    return this.fact("error", words.toSorted().join(" "));
  }
}
