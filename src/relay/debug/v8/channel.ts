import * as z from "zod";
import { withDeadline } from "../../../core/deadline.ts";
import { Failure } from "../../../core/failure.ts";
import { parseJson } from "../../../core/json.ts";

const DEADLINE_MS = 20_000;

const Message = z.object({
  id: z.number().optional(),
  result: z.unknown().optional(),
  error: z.object({ message: z.string() }).optional(),
  method: z.string().optional(),
  params: z.unknown().optional(),
});

/** Requests and events of the inspector protocol for one thread, over whatever carries its text. */
export class Channel {
  readonly #write: (text: string) => void;
  readonly #waiting = new Map<number, PromiseResolvers>();
  readonly #listeners = new Map<string, ((params: unknown) => void)[]>();
  readonly #onClose: (() => void)[] = [];
  #lastId = 0;
  #isClosed = false;

  constructor(write: (text: string) => void) {
    this.#write = write;
  }

  async ask<T>(method: string, params: object, answer: z.ZodType<T>): Promise<T> {
    if (this.#isClosed) throw gone();
    const id = ++this.#lastId;
    const reply = new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
    this.#write(JSON.stringify({ id, method, params }));
    try {
      const stuck = "The program is not answering its debugger. It may be blocked in a system call.";
      const parsed = answer.safeParse(await withDeadline(reply, DEADLINE_MS, stuck));
      if (parsed.success) return parsed.data;
      throw new Failure("unsupported", `The inspector's answer to ${method} made no sense.`);
    } finally {
      this.#waiting.delete(id);
    }
  }

  async tell(method: string, params: object = {}): Promise<void> {
    await this.ask(method, params, z.unknown());
  }

  /** For a request that has nobody to hear of its failure, and fails only when its thread has gone or moved on. */
  post(method: string, params: object = {}): Promise<void> {
    return this.tell(method, params).catch(() => {});
  }

  on<T>(method: string, params: z.ZodType<T>, listener: (params: T) => void): void {
    const check = (sent: unknown): void => {
      const parsed = params.safeParse(sent);
      if (parsed.success) listener(parsed.data);
    };
    this.#listeners.set(method, [...(this.#listeners.get(method) ?? []), check]);
  }

  onClose(listener: () => void): void {
    this.#onClose.push(listener);
  }

  receive(text: string): void {
    const { id, result, error, method = "", params } = parseJson(Message, text) ?? {};
    if (id === undefined) for (const listener of this.#listeners.get(method) ?? []) listener(params);
    else if (error)
      this.#waiting.get(id)?.reject(new Failure("invalid_argument", `The inspector says: ${error.message}`));
    else this.#waiting.get(id)?.resolve(result);
  }

  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    for (const { reject } of this.#waiting.values()) reject(gone());
    for (const listener of this.#onClose) listener();
  }
}

interface PromiseResolvers {
  resolve(result: unknown): void;
  reject(failure: Failure): void;
}

function gone(): Failure {
  return new Failure("not_found", "That part of the program has ended.");
}
