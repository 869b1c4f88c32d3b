import type { Readable, Writable } from "node:stream";
import type * as z from "zod";
import { Failure } from "../../../../core/failure.ts";
import { parseJson } from "../../../../core/json.ts";
import { ProtocolClient } from "../../protocol-client.ts";
import { ErrorBody, Incoming } from "./messages.ts";

const HEADER_END = "\r\n\r\n";
const HEADER_BYTES = 8 * 1024;
const MESSAGE_BYTES = 64 * 1024 * 1024;

/** The Debug Adapter Protocol with one adapter, over a pair of streams. */
export class Connection extends ProtocolClient {
  readonly name: string;
  readonly closed = new Promise<void>((resolve) => this.onClose(resolve));
  readonly #output: Writable;

  constructor(name: string, input: Readable, output: Writable) {
    super();
    this.name = name;
    this.#output = output;
    // A close follows any error.
    for (const stream of [input, output]) stream.on("error", () => {});
    readMessages(input, (text) => this.#receive(text));
    input.once("close", () => this.close());
  }

  /** Stays pending if the event never comes. */
  next<T>(event: string, schema: z.ZodType<T>): Promise<T> {
    return new Promise((resolve) => this.on(event, schema, resolve));
  }

  /** One write, since a header sent alone would wait on TCP's delayed acknowledgement. */
  protected send(seq: number, command: string, args: object): void {
    const body = JSON.stringify({ seq, type: "request", command, arguments: args });
    this.#output.write(`Content-Length: ${Buffer.byteLength(body)}${HEADER_END}${body}`);
  }

  protected describeTimeout(command: string, ms: number): string {
    return `${this.name} did not answer "${command}" within ${ms / 1000} s.`;
  }

  protected createMalformedFailure(command: string): Failure {
    return new Failure("unsupported", `${this.name}'s answer to "${command}" was not understood. Try a newer version.`);
  }

  protected createClosedFailure(): Failure {
    return new Failure("unavailable", `The program has ended, or ${this.name} has. Start it again.`);
  }

  #receive(text: string): void {
    const message = parseJson(Incoming, text);
    if (!message) return;
    if (message.type === "event") this.emit(message.event, message.body);
    else if (message.success) this.pending.get(message.request_seq)?.resolve(message.body);
    else {
      const reason = ErrorBody.safeParse(message.body).data?.error.format ?? message.message;
      const refusal = new Failure("invalid_argument", reason?.trim() || `${this.name} refused.`);
      this.pending.get(message.request_seq)?.reject(refusal);
    }
  }
}

/** Whether the adapter refused a request, as opposed to timing out or ending. */
export function isRefusal(error: unknown): error is Failure {
  return error instanceof Failure && error.code === "invalid_argument";
}

/** Calls `onMessage` with each message's text. Destroys the stream if the framing is invalid. */
function readMessages(stream: Readable, onMessage: (text: string) => void): void {
  let unread: Buffer = Buffer.alloc(0);
  stream.on("data", (chunk: Buffer) => {
    unread = Buffer.concat([unread, chunk]);
    for (let headerEnd = unread.indexOf(HEADER_END); headerEnd >= 0; headerEnd = unread.indexOf(HEADER_END)) {
      const length = Number(/Content-Length: *(\d+)/i.exec(unread.toString("latin1", 0, headerEnd))?.[1]);
      if (Number.isNaN(length) || length > MESSAGE_BYTES) return void stream.destroy();
      const start = headerEnd + HEADER_END.length;
      if (unread.length < start + length) return;
      const text = unread.toString("utf8", start, start + length);
      unread = unread.subarray(start + length);
      onMessage(text);
    }
    if (unread.length > HEADER_BYTES) stream.destroy();
  });
}
