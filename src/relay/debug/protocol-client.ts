import * as z from "zod";
import { withDeadline } from "../../core/deadline.ts";
import type { Failure } from "../../core/failure.ts";

const ANSWER_MS = 20_000;

/**
 * Numbered requests and named events, which the Debug Adapter Protocol and V8's inspector protocol both have. Every
 * request ends, with an answer or a Failure.
 */
export abstract class ProtocolClient {
  protected readonly pending = new Map<number, { resolve(answer: unknown): void; reject(failure: Failure): void }>();
  readonly #listeners = new Map<string, ((body: unknown) => void)[]>();
  readonly #closeListeners: (() => void)[] = [];
  #lastId = 0;
  #isOpen = true;

  protected abstract send(id: number, method: string, params: object): void;
  protected abstract describeTimeout(method: string, ms: number): string;
  protected abstract createMalformedFailure(method: string): Failure;
  protected abstract createClosedFailure(): Failure;

  get isOpen(): boolean {
    return this.#isOpen;
  }

  /** If the other side refuses, this throws an `invalid_argument` with its reason. */
  async ask<T>(method: string, params: object, schema: z.ZodType<T>, ms = ANSWER_MS): Promise<T> {
    if (!this.#isOpen) throw this.createClosedFailure();
    const id = ++this.#lastId;
    const answered = new Promise((resolve, reject) => this.pending.set(id, { resolve, reject }));
    this.send(id, method, params);
    try {
      const answer = schema.safeParse(await withDeadline(answered, ms, this.describeTimeout(method, ms)));
      if (answer.success) return answer.data;
      throw this.createMalformedFailure(method);
    } finally {
      this.pending.delete(id);
    }
  }

  /** Like `ask`, when the answer's content is not needed. */
  async tell(method: string, params: object = {}, ms = ANSWER_MS): Promise<void> {
    await this.ask(method, params, z.unknown(), ms);
  }

  /** An event that does not fit `schema` is dropped. */
  on<T>(event: string, schema: z.ZodType<T>, listener: (body: T) => void): void {
    const check = (body: unknown): void => {
      const parsed = schema.safeParse(body);
      if (parsed.success) listener(parsed.data);
    };
    this.#listeners.set(event, [...(this.#listeners.get(event) ?? []), check]);
  }

  onClose(listener: () => void): void {
    this.#closeListeners.push(listener);
  }

  close(): void {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    for (const { reject } of this.pending.values()) reject(this.createClosedFailure());
    for (const listener of this.#closeListeners) listener();
  }

  protected emit(event: string, body: unknown): void {
    for (const listener of this.#listeners.get(event) ?? []) listener(body);
  }
}
