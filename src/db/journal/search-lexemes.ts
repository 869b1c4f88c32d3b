import { digest } from "../../core/digest.ts";
import type { Status } from "../../core/journal/rows.ts";
import type { Field } from "../../core/journal/terms.ts";
import type { Filter } from "./sessions.ts";

// A session is one tsvector of lexemes like `9f3c1timeout.t`: the end of its workspace's id, a word, and its field.
// That start spares a search other tenants' entries. It is not what keeps them apart: the SQL functions do that.

/** The text of a tsquery. */
export type Query = string;

export const suffixOf = (field: Field): string => `.${field[0]}`;

export const all = (queries: Query[]): Query => `(${queries.join("&")})`;
export const any = (queries: Query[]): Query => `(${queries.join("|")})`;
export const having = (lexeme: string): Query => `'${lexeme.replace(/['\\]/g, "$&$&")}'`;

export class Lexemes {
  readonly #start: string;

  constructor(workspaceId: string) {
    this.#start = workspaceId.slice(-5);
  }

  word(term: string, field: Field): string {
    return this.#start + term + suffixOf(field);
  }

  whole(term: string, fields: Field[]): Query {
    return any(fields.map((field) => having(this.word(term, field))));
  }

  anywhere(term: string): Query {
    return `${having(`${this.#start}${term}.`)}:*`;
  }

  /** One Latin letter or digit starts too many words to mean any of them. */
  startOfWord(term: string): Query {
    return /^[a-z\d]$/.test(term) ? this.anywhere(term) : `${having(this.#start + term)}:*`;
  }

  // Facts about a session are lexemes too, so that one index answers a whole query. No word starts with "=".

  status(status: Status): string {
    return `${this.#start}=${status}`;
  }

  /** It has a fix that worked. */
  get fixed(): string {
    return `${this.#start}=fixed`;
  }

  get chained(): string {
    return `${this.#start}=chained`;
  }

  sameError(terms: string[]): string {
    return this.fact("error", terms.toSorted().join(" "));
  }

  filter({ projectId, status, language, framework }: Filter): string[] {
    const facts = Object.entries({ projectId, language, framework });
    return [
      ...facts.flatMap(([name, value]) => (value ? [this.fact(name, value)] : [])),
      ...(status ? [this.status(status)] : []),
    ];
  }

  fact(name: string, value: string): string {
    return `${this.#start}=${digest(`${name} ${value}`).slice(0, 20)}`;
  }
}
