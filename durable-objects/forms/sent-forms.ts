import { DurableObject } from "cloudflare:workers";
import { withinDeadline } from "../../src/core/deadline.ts";
import type { ObjectEnv } from "../env.ts";
import { migrate } from "../support/sqlite.ts";

const MIGRATIONS = [
  `CREATE TABLE sent (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE);
   CREATE TABLE answers (id INTEGER PRIMARY KEY, ends_at INTEGER NOT NULL, answer TEXT NOT NULL);`,
];

export const ANSWER_MS = 60 * 60_000;
const MAX_FORMS = 20_000;
export const MAX_ANSWER_BYTES = 1024 * 1024;
const MAX_TOTAL_BYTES = 16 * MAX_ANSWER_BYTES;
/** After this long, the Worker that claimed a form is taken to have died. */
const CLAIM_MS = 60_000;

/** A form that has acted. Its answer is kept for less long than that fact. */
export interface SentForm {
  answer: string | undefined;
}

/** Where two sends of one form meet. Answers arrive encrypted. There is a fixed number of these, each of bounded size. */
export class SentForms extends DurableObject<ObjectEnv> {
  readonly #sql = this.ctx.storage.sql;
  readonly #claims = new Map<string, { ended: Promise<unknown>; end: () => void }>();

  constructor(ctx: DurableObjectState, env: ObjectEnv) {
    super(ctx, env);
    migrate(ctx.storage, MIGRATIONS);
  }

  /** Waits for any other send of this form. Undefined when none has acted: the caller does, and then calls `release`. */
  async claim(key: string): Promise<SentForm | undefined> {
    while (this.#claims.has(key)) await this.#claims.get(key)?.ended;
    const [sent] = this.#sql.exec<{ answer: string | null }>(
      "SELECT answer FROM sent LEFT JOIN answers ON answers.id = sent.id AND ends_at > ? WHERE key = ?",
      Date.now(),
      key,
    );
    if (sent) return { answer: sent.answer ?? undefined };

    const { promise, resolve } = Promise.withResolvers<void>();
    const ended = withinDeadline(promise, CLAIM_MS).then(() => this.#claims.delete(key));
    this.#claims.set(key, { ended, end: resolve });
    return undefined;
  }

  /** With no answer, the form did not act, and can be sent again. */
  release(key: string, answer: string | undefined): void {
    this.#claims.get(key)?.end();
    if (!answer) return;
    const now = Date.now();
    const { id } = this.#sql.exec<{ id: number }>("REPLACE INTO sent (key) VALUES (?) RETURNING id", key).one();
    if (answer.length <= MAX_ANSWER_BYTES) {
      this.#sql.exec("REPLACE INTO answers VALUES (?, ?, ?)", id, now + ANSWER_MS, answer);
    }
    this.#sql.exec("DELETE FROM sent WHERE id <= ?", id - MAX_FORMS);
    const newestFirst = "SELECT id, ends_at, sum(length(answer)) OVER (ORDER BY id DESC) AS total FROM answers";
    const surplus = `SELECT id FROM (${newestFirst}) WHERE ends_at <= ? OR total > ?`;
    this.#sql.exec(`DELETE FROM answers WHERE id IN (${surplus})`, now, MAX_TOTAL_BYTES);
  }
}
