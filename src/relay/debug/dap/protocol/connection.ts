import type { Readable, Writable } from "node:stream";
import type * as z from "zod";
import { withDeadline } from "../../../../core/deadline.ts";
import { Failure } from "../../../../core/failure.ts";
import { parseJson } from "../../../../core/json.ts";
import { Anything, ErrorBody, Incoming } from "./messages.ts";
import { readMessages, writeMessage } from "./transport.ts";

const ANSWER_MS = 20_000;

/** Requests to one debug adapter, and its events. Every request ends: in an answer, or in a Failure. */
export class Connection {
  readonly name: string;
  readonly closed: Promise<void>;
  readonly #output: Writable;
  readonly #pending = new Map<number, { resolve(body: unknown): void; reject(failure: Failure): void }>();
  readonly #listeners: { event: string; hear(body: unknown): void }[] = [];
  #sequence = 0;
  #isOpen = true;

  constructor(name: string, input: Readable, output: Writable) {
    this.name = name;
    this.#output = output;
    // A close follows any error.
    for (const stream of [input, output]) stream.on("error", () => {});
    readMessages(input, (text) => this.#receive(text));
    this.closed = new Promise((resolve) => {
      input.once("close", () => {
        this.#isOpen = false;
        for (const { reject } of this.#pending.values()) reject(this.#gone());
        resolve();
      });
    });
  }

  get isOpen(): boolean {
    return this.#isOpen;
  }

  /** The adapter's own refusal is an `invalid_argument`, in its words. */
  async ask<T>(command: string, args: object, answer: z.ZodType<T>, ms = ANSWER_MS): Promise<T> {
    if (!this.#isOpen) throw this.#gone();
    const seq = ++this.#sequence;
    const answered = new Promise((resolve, reject) => this.#pending.set(seq, { resolve, reject }));
    writeMessage(this.#output, { seq, type: "request", command, arguments: args });
    try {
      const late = `${this.name} did not answer "${command}" within ${ms / 1000} s.`;
      const body = answer.safeParse(await withDeadline(answered, ms, late));
      if (body.success) return body.data;
      throw new Failure(
        "unsupported",
        `${this.name}'s answer to "${command}" was not understood. Try a newer version.`,
      );
    } finally {
      this.#pending.delete(seq);
    }
  }

  async tell(command: string, args: object = {}, ms = ANSWER_MS): Promise<void> {
    await this.ask(command, args, Anything, ms);
  }

  /** An event of another shape is dropped. */
  on<T>(event: string, shape: z.ZodType<T>, listener: (body: T) => void): void {
    const hear = (body: unknown): void => {
      const parsed = shape.safeParse(body);
      if (parsed.success) listener(parsed.data);
    };
    this.#listeners.push({ event, hear });
  }

  /** Stays pending if the event never comes. */
  next<T>(event: string, shape: z.ZodType<T>): Promise<T> {
    return new Promise((resolve) => this.on(event, shape, resolve));
  }

  #receive(text: string): void {
    const message = parseJson(Incoming, text);
    if (!message) return;
    if (message.type === "event") {
      for (const { event, hear } of this.#listeners) if (event === message.event) hear(message.body);
      return;
    }
    const request = this.#pending.get(message.request_seq);
    if (message.success) {
      request?.resolve(message.body);
    } else {
      const reason = ErrorBody.safeParse(message.body).data?.error.format ?? message.message;
      request?.reject(new Failure("invalid_argument", reason?.trim() || `${this.name} refused.`));
    }
  }

  #gone(): Failure {
    return new Failure("unavailable", `The program has ended, or ${this.name} has. Start it again.`);
  }
}

/** Whether the adapter answered, and said no. */
export function isRefusal(error: unknown): error is Failure {
  return error instanceof Failure && error.code === "invalid_argument";
}
