import type * as z from "zod";
import { parseJson } from "../../src/core/json.ts";
import type { Alarm } from "../support/alarm.ts";

export const UNCOLLECTED_TABLE = `
  CREATE TABLE uncollected (key TEXT PRIMARY KEY, expires_at INTEGER NOT NULL, answer TEXT NOT NULL);`;

const REPEAT_WINDOW_MS = 2_000;
const UNCOLLECTED_MS = 5 * 60_000;
/** A repeat is timed from when the Worker received it, and may queue this long on its way here. */
export const QUEUEING_MS = 30_000;

type Sent<Answer> = { answer: Answer; cached: boolean };

/**
 * Answers the repeats of a call with the first call's answer. An answer is first running, then uncollected (on disk, so
 * that it survives hibernation, until a caller has received it), then collected (kept for two more seconds).
 */
export class DoubleSends<Answer> {
  readonly #sql: SqlStorage;
  readonly #alarm: Alarm;
  readonly #schema: z.ZodType<Answer>;
  readonly #forDisk: (answer: Answer) => Answer;
  /** Uncollected answers in full, for as long as this object stays awake. */
  readonly #whole = new Map<string, Answer>();
  readonly #running = new Map<string, Promise<Answer>>();
  readonly #collected = new Map<string, { answer: Answer; until: number }>();

  constructor(sql: SqlStorage, alarm: Alarm, schema: z.ZodType<Answer>, forDisk: (answer: Answer) => Answer) {
    this.#sql = sql;
    this.#alarm = alarm;
    this.#schema = schema;
    this.#forDisk = forDisk;
  }

  async once(key: string, receivedAt: number, work: () => Promise<Answer>): Promise<Sent<Answer>> {
    const collected = this.#collected.get(key);
    if (collected && receivedAt <= collected.until) return { answer: collected.answer, cached: true };
    const earlier = this.#running.get(key) ?? this.#findUncollected(key);
    if (earlier) return { answer: await earlier, cached: true };

    const running = work()
      .then((answer) => this.#keep(key, answer))
      .finally(() => this.#running.delete(key));
    this.#running.set(key, running);
    return { answer: await running, cached: false };
  }

  /** Call once the answer has reached its caller. From then on, only an immediate repeat counts as a double send. */
  collect(key: string): void {
    const answer = this.#findUncollected(key);
    if (!answer) return;
    this.#sql.exec("DELETE FROM uncollected WHERE key = ?", key);
    this.#whole.delete(key);

    const now = Date.now();
    this.#collected.delete(key);
    this.#collected.set(key, { answer, until: now + REPEAT_WINDOW_MS });
    for (const [oldest, { until }] of this.#collected) {
      if (until + QUEUEING_MS > now) break;
      this.#collected.delete(oldest);
    }
  }

  /** Call after a deletion, since a kept answer may quote what was deleted. A retry then runs afresh. */
  clear(): void {
    this.#sql.exec("DELETE FROM uncollected");
    this.#whole.clear();
    this.#collected.clear();
  }

  /** Deletes expired answers. They hold users' source code, which must not stay on the gateway. */
  expire(): void {
    const expired = this.#sql.exec("DELETE FROM uncollected WHERE expires_at <= ? RETURNING key", Date.now());
    for (const { key } of expired) this.#whole.delete(String(key));
    const { next } = this.#sql.exec("SELECT min(expires_at) AS next FROM uncollected").one();
    if (typeof next === "number") this.#alarm.wakeBy(next);
  }

  #keep(key: string, answer: Answer): Answer {
    const expiresAt = Date.now() + UNCOLLECTED_MS;
    const stored = JSON.stringify(this.#forDisk(answer));
    this.#sql.exec("INSERT OR REPLACE INTO uncollected VALUES (?, ?, ?)", key, expiresAt, stored);
    this.#whole.set(key, answer);
    this.#alarm.wakeBy(expiresAt);
    return answer;
  }

  #findUncollected(key: string): Answer | undefined {
    const query = "SELECT answer FROM uncollected WHERE key = ? AND expires_at > ?";
    const [row] = this.#sql.exec(query, key, Date.now()).toArray();
    return row && (this.#whole.get(key) ?? parseJson(this.#schema, String(row.answer)));
  }
}
