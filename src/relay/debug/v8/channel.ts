import * as z from "zod";
import { Failure } from "../../../core/failure.ts";
import { parseJson } from "../../../core/json.ts";
import { ProtocolClient } from "../protocol-client.ts";

const Message = z.object({
  id: z.number().optional(),
  result: z.unknown().optional(),
  error: z.object({ message: z.string() }).optional(),
  method: z.string().optional(),
  params: z.unknown().optional(),
});

/** The inspector protocol for one thread. Its owner supplies the transport: `write` and calls of `receive`. */
export class Channel extends ProtocolClient {
  readonly #write: (text: string) => void;

  constructor(write: (text: string) => void) {
    super();
    this.#write = write;
  }

  /** Like `tell`, but ignores a failure. For requests that fail only when their thread has ended or resumed. */
  post(method: string, params: object = {}): Promise<void> {
    return this.tell(method, params).catch(() => {});
  }

  receive(text: string): void {
    const { id, result, error, method = "", params } = parseJson(Message, text) ?? {};
    if (id === undefined) this.emit(method, params);
    else if (error)
      this.pending.get(id)?.reject(new Failure("invalid_argument", `The inspector says: ${error.message}`));
    else this.pending.get(id)?.resolve(result);
  }

  protected send(id: number, method: string, params: object): void {
    this.#write(JSON.stringify({ id, method, params }));
  }

  protected describeTimeout(): string {
    return "The program is not answering its debugger. It may be blocked in a system call.";
  }

  protected createMalformedFailure(method: string): Failure {
    return new Failure("unsupported", `The inspector's answer to ${method} made no sense.`);
  }

  protected createClosedFailure(): Failure {
    return new Failure("not_found", "That part of the program has ended.");
  }
}
