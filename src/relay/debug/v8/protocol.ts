import * as z from "zod";
import { Failure } from "../../../core/failure.ts";
import { parseJson } from "../../../core/json.ts";
import { ProtocolClient } from "../protocol-client.ts";

// The parts of the V8 inspector protocol that are read. Its lines and columns count from 0.

export const Position = z.object({ lineNumber: z.number(), columnNumber: z.number().default(0) });
export type Position = z.infer<typeof Position>;

export const Location = Position.extend({ scriptId: z.string() });
export type Location = z.infer<typeof Location>;

const Typed = z.object({ type: z.string(), subtype: z.string().optional() });

const Preview = z.object({
  overflow: z.boolean(),
  properties: z.array(Typed.extend({ name: z.string(), value: z.string().optional() })),
});
export type Preview = z.infer<typeof Preview>;

export const RemoteObject = Typed.extend({
  className: z.string().optional(),
  description: z.string().optional(),
  value: z.unknown().optional(),
  /** Added by our bridge, to a string that it has cut. */
  length: z.number().optional(),
  objectId: z.string().optional(),
  preview: Preview.optional(),
});
export type RemoteObject = z.infer<typeof RemoteObject>;

/** One with no value is an accessor, or a variable whose declaration has not run yet. */
const Property = z.object({
  name: z.string(),
  value: RemoteObject.optional(),
  get: z.unknown().optional(),
  enumerable: z.boolean().default(true),
  symbol: z.unknown().optional(),
});
export type Property = z.infer<typeof Property>;

export const Properties = z.object({
  result: z.array(Property),
  privateProperties: z.array(Property).default([]),
  internalProperties: z.array(Property).default([]),
});
export type Properties = z.infer<typeof Properties>;

export const Evaluated = z.object({ result: RemoteObject, exceptionDetails: z.unknown().optional() });

const Scope = z.object({
  type: z.string(),
  object: RemoteObject,
  startLocation: Position.optional(),
  endLocation: Position.optional(),
});
export type Scope = z.infer<typeof Scope>;

const CallFrame = z.object({
  callFrameId: z.string(),
  functionName: z.string(),
  functionLocation: Position.optional(),
  location: Location,
  scopeChain: z.array(Scope),
  this: RemoteObject,
  returnValue: RemoteObject.optional(),
});
export type CallFrame = z.infer<typeof CallFrame>;

export const Paused = z.object({
  reason: z.string(),
  callFrames: z.array(CallFrame),
  hitBreakpoints: z.array(z.string()).default([]),
  data: z.unknown().optional(),
});
export type Paused = z.infer<typeof Paused>;

export const BreakpointSet = z.object({ breakpointId: z.string() });

export const ScriptSource = z.object({ scriptSource: z.string() });

export const ScriptParsed = z.object({
  scriptId: z.string(),
  url: z.string(),
  sourceMapURL: z.string().default(""),
  isModule: z.boolean().default(false),
});
export type ScriptParsed = z.infer<typeof ScriptParsed>;

export function formatLocation({ scriptId, lineNumber, columnNumber }: Location): string {
  return `${scriptId}:${lineNumber}:${columnNumber}`;
}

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

const Session = z.object({ sessionId: z.string() });
const Attached = Session.extend({ workerInfo: z.object({ workerId: z.string() }), waitingForDebugger: z.boolean() });

/** Gives each worker thread of a Node process a channel of its own. One that starts later waits to be released. */
export function watchWorkers(
  main: Channel,
  existing: "attach" | "ignore",
  onWorker: (channel: Channel, id: string) => void,
): Promise<void> {
  const workers = new Map<string, Channel>();
  main.on("NodeWorker.attachedToWorker", Attached, ({ sessionId, workerInfo, waitingForDebugger }) => {
    if (!waitingForDebugger && existing === "ignore") return void main.post("NodeWorker.detach", { sessionId });
    const worker = new Channel((message) => main.post("NodeWorker.sendMessageToWorker", { sessionId, message }));
    workers.set(sessionId, worker);
    onWorker(worker, workerInfo.workerId);
  });
  main.on("NodeWorker.receivedMessageFromWorker", Session.extend({ message: z.string() }), ({ sessionId, message }) =>
    workers.get(sessionId)?.receive(message),
  );
  main.on("NodeWorker.detachedFromWorker", Session, ({ sessionId }) => {
    workers.get(sessionId)?.close();
    workers.delete(sessionId);
  });
  main.onClose(() => {
    for (const worker of workers.values()) worker.close();
  });
  return main.post("NodeWorker.enable", { waitForDebuggerOnStart: true });
}
