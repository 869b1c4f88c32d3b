import type { Readable, Writable } from "node:stream";
import * as z from "zod";
import { withDeadline } from "../../../core/deadline.ts";
import { Failure } from "../../../core/failure.ts";
import { parseJson } from "../../../core/json.ts";
import { ProtocolClient } from "../protocol-client.ts";
import { START_MS } from "./adapter.ts";

// The parts of the Debug Adapter Protocol that we read.

const Incoming = z.discriminatedUnion("type", [
  z.object({ type: z.literal("event"), event: z.string(), body: z.unknown().optional() }),
  z.object({
    type: z.literal("response"),
    request_seq: z.number(),
    success: z.boolean(),
    message: z.string().nullish(),
    body: z.unknown().optional(),
  }),
]);

export const Anything = z.unknown();
const ErrorBody = z.object({ error: z.object({ format: z.string() }) });

const Source = z.object({ path: z.string().optional(), sourceReference: z.number().optional() });

export const Stop = z.object({
  reason: z.string(),
  threadId: z.number().default(1),
  description: z.string().optional(),
  text: z.string().optional(),
  hitBreakpointIds: nullableList(z.number()),
});
export type Stop = z.infer<typeof Stop>;

export const Exited = z.object({ exitCode: z.number() });
export const OutputEvent = z.object({ category: z.string().optional(), output: z.string() });
export const LoadedSource = z.object({ source: Source });

/** Our own event: a thread reached a line, and no condition there was true. Each outcome is `false` or an error. */
export const ConditionsNotMet = z.object({
  key: z.string(),
  outcomes: z.array(z.union([z.literal(false), z.string()])),
});

export const Binding = z
  .object({
    id: z.number().optional(),
    verified: z.boolean(),
    line: z.number().optional(),
    message: z.string().optional(),
  })
  // gdb 14 calls a pending breakpoint verified, but gives it no line.
  .transform((binding) => ({ ...binding, verified: binding.verified && binding.line !== undefined }));
export type Binding = z.infer<typeof Binding>;
export const Bindings = z.object({ breakpoints: nullableList(Binding) });
export const BindingChanged = z.object({ breakpoint: Binding });

export const Threads = z.object({ threads: nullableList(z.object({ id: z.number(), name: z.string().default("") })) });

export const StackTrace = z.object({
  stackFrames: nullableList(
    z.object({
      id: z.number(),
      name: z.string(),
      line: z.number().default(0),
      source: Source.nullish(),
      instructionPointerReference: z.string().optional(),
    }),
  ),
});

export const Scopes = z.object({
  scopes: nullableList(z.object({ name: z.string(), variablesReference: z.number() })),
});

const valueFields = {
  type: z.string().default(""),
  variablesReference: z.number().default(0),
  indexedVariables: z.number().optional(),
};

export const Entry = z.object({
  name: z.string(),
  value: z.string().default(""),
  evaluateName: z.string().optional(),
  ...valueFields,
});
export type Entry = z.infer<typeof Entry>;
export const Entries = z.object({ variables: nullableList(Entry) });
export const Evaluated = z.object({ result: z.string(), ...valueFields });

export const ExceptionInfo = z.object({
  exceptionId: z.string(),
  description: z.string().default(""),
  breakMode: z.string().optional(),
});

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

export function initialize(connection: Connection): Promise<void> {
  const client = {
    clientID: "dejabug",
    adapterID: connection.name,
    pathFormat: "path",
    linesStartAt1: true,
    columnsStartAt1: true,
    supportsVariableType: true,
    supportsVariablePaging: true,
  };
  return connection.tell("initialize", client, START_MS);
}

/** The protocol's usual order. Some adapters answer `launch` at once, and others only when configuration is done. */
export async function launchThenConfigure(
  connection: Connection,
  args: object,
  configure: () => Promise<void>,
): Promise<void> {
  const initialized = connection.next("initialized", Anything);
  await initialize(connection);
  const loaded = Promise.race([initialized, connection.closed]);
  const configured = withDeadline(loaded, START_MS, `${connection.name} did not load the program in time.`)
    .then(configure)
    .then(() => connection.tell("configurationDone"));
  await Promise.all([connection.tell("launch", args, START_MS), configured]);
}

/** Adapters written in Go send null for an empty list. */
function nullableList<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
}
