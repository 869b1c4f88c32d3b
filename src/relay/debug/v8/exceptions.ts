import type { Node } from "@babel/types";
import * as z from "zod";
import { preview } from "../../../core/debug/preview.ts";
import { truncateText } from "../../../core/debug/value.ts";
import { digest } from "../../../core/digest.ts";
import { containsOffset, isFunction, parseScript, startOffset, walk } from "../../syntax/javascript/tree.ts";
import type { ExceptionMode, Frame, Thrown } from "../debuggee.ts";
import { CAPS } from "../probe/findings.ts";
import type { Program } from "./program.ts";
import {
  type CallFrame,
  type Channel,
  formatLocation,
  type Location,
  type Paused,
  type Position,
  RemoteObject,
  ScriptSource,
} from "./protocol.ts";
import type { Script } from "./script.ts";
import { readAll, removeStack, ValueReader } from "./values.ts";

/** Reading a dependency's source is worth it only for a place that keeps throwing. */
const THROWS_BEFORE_READING = 2;
const MESSAGE_CHARS = 300;

const MAX_PARSED_CHARS = 200_000;
const CATCHING_METHOD = /^(?:catch|then|allSettled|any)$/;

/** The paused stack and then the calls that await it, as [script, offset], without the frames of this expression. */
const STACK = `(function sites() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: (_, sites) => sites, stackTraceLimit: 200 });
  try {
    return new Error().stack.filter((site) => site.getFileName()).map((site) => [site.getFileName(), site.getPosition()]);
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
})()`;

const Stack = z.object({ result: z.object({ value: z.array(z.tuple([z.string(), z.number()])).catch([]) }) });

const Exception = RemoteObject.extend({ uncaught: z.boolean().default(false) });
type Exception = z.infer<typeof Exception>;

/** Decides which exceptions halt one thread, and mutes code that throws in a loop. */
export class Exceptions {
  readonly #channel: Channel;
  readonly #thread: string;
  readonly #program: Program;
  readonly #timesByPlace = new Map<string, number>();
  /** By script, the start and end of each function that has thrown enough. */
  readonly #muted = new Map<string, [Position, Position][]>();
  #total = 0;
  #sentState: ExceptionMode = "none";

  constructor(channel: Channel, thread: string, program: Program) {
    this.#channel = channel;
    this.#thread = thread;
    this.#program = program;
  }

  /** With ES modules, V8 calls some uncaught exceptions caught, so it is asked to pause for all of them. */
  async watch(hasModules: boolean): Promise<void> {
    const mode = this.#program.exceptions;
    const wantsAll = mode === "all" || (mode === "uncaught" && hasModules);
    const state = mode === "none" ? mode : wantsAll && this.#total < CAPS.throws ? "all" : "uncaught";
    if (state === this.#sentState) return;
    this.#sentState = state;
    await this.#channel.post("Debugger.setPauseOnExceptions", { state });
  }

  /** Undefined for one that should not halt. `own` is the innermost own-code frame. */
  async findThrown(
    exception: Exception,
    paused: Paused,
    own: Frame | undefined,
    scripts: Script[],
  ): Promise<Thrown | undefined> {
    const [top] = paused.callFrames;
    if (top) this.#count(top, own);
    if (top && !scripts.some(({ id }) => id === top.location.scriptId)) await this.#muteIfSelfCaught(top);
    const wantsAll = this.#program.exceptions === "all";
    const halts = exception.uncaught || (own && (wantsAll || (await escapesModule(this.#channel, scripts))));
    return halts ? describeThrown(exception, paused, this.#channel, this.#thread) : undefined;
  }

  #count(top: CallFrame, own: Frame | undefined): void {
    const { notes, loading } = this.#program;
    const times = (this.#timesByPlace.get(formatLocation(top.location)) ?? 0) + 1;
    this.#timesByPlace.set(formatLocation(top.location), times);
    // Steps would skip a muted function, so muting is only for probes, which never step.
    if (times === CAPS.throwsPerPlace && loading.skipped.length === 0) {
      this.#mute(top);
      if (own)
        notes.add(`${own.path}:${own.line} threw ${times} times, so later caught throws there were not watched.`);
    }
    if (++this.#total === CAPS.throws) {
      void this.watch(false);
      notes.add(`After ${CAPS.throws} exceptions, only uncaught ones were watched.`);
    }
  }

  /** Libraries test a value's type by calling a method that throws, hundreds of times in one deep comparison. */
  async #muteIfSelfCaught(top: CallFrame): Promise<void> {
    const isDue = this.#timesByPlace.get(formatLocation(top.location)) === THROWS_BEFORE_READING;
    if (!isDue || this.#program.loading.skipped.length > 0) return;
    if (await catchesOwnThrow(this.#channel, top.location)) this.#mute(top);
  }

  /** V8 does not pause for a caught exception in a function that lies strictly within a blackboxed range. */
  #mute({ location: { scriptId }, scopeChain }: CallFrame): void {
    const { startLocation: start, endLocation: end } = scopeChain.find(({ type }) => type === "local") ?? {};
    if (!start || !end) return;
    const range: [Position, Position] = [
      { ...start, columnNumber: Math.max(start.columnNumber - 1, 0) },
      { ...end, columnNumber: end.columnNumber + 1 },
    ];
    const earlier = this.#muted.get(scriptId) ?? [];
    if (earlier.some((each) => JSON.stringify(each) === JSON.stringify(range))) return;
    const ranges = [...earlier, range];
    this.#muted.set(scriptId, ranges);
    const positions = ranges.flat().sort((a, b) => a.lineNumber - b.lineNumber || a.columnNumber - b.columnNumber);
    void this.#channel.post("Debugger.setBlackboxedRanges", { scriptId, positions });
  }
}

export function parseException({ reason, data }: Paused): Exception | undefined {
  return reason === "exception" || reason === "promiseRejection" ? Exception.safeParse(data).data : undefined;
}

async function describeThrown(exception: Exception, paused: Paused, channel: Channel, thread: string): Promise<Thrown> {
  const { className, type, subtype, description = "", uncaught: isUncaught } = exception;
  if (subtype !== "error") {
    const message = preview({ name: "", value: await new ValueReader(channel).value(exception) }, MESSAGE_CHARS);
    return { type: className ?? type, message, isUncaught };
  }

  const handler = paused.callFrames[0]?.scopeChain.find((scope) => scope.type === "catch");
  const [own, handled] = await Promise.all([readAll(channel, exception), handler && readAll(channel, handler.object)]);
  const field = (wanted: string): RemoteObject | undefined => own.result.find(({ name }) => name === wanted)?.value;
  const message = field("message")?.value;
  const cause = field("cause") ?? handled?.result[0]?.value;
  // An error's description holds the stack from when it was made, which a rethrow does not change.
  return {
    type: className ?? "Error",
    message: typeof message === "string" ? truncateText(message) : removeStack(description).replace(/^\w+:? ?/, ""),
    isUncaught,
    identity: digest(thread + description),
    causeIdentity: cause?.subtype === "error" ? digest(thread + cause.description) : undefined,
  };
}

/** Whether the function at `location`, in any script, is known to catch what is thrown there. */
async function catchesOwnThrow(channel: Channel, location: Location): Promise<boolean> {
  const { scriptId, lineNumber, columnNumber } = location;
  const { scriptSource: source } = await channel.ask("Debugger.getScriptSource", { scriptId }, ScriptSource);
  if (source.length > MAX_PARSED_CHARS) return false;
  const lineStart = source.split("\n", lineNumber).reduce((offset, line) => offset + line.length + 1, 0);
  const handlers = new Handlers(source);
  return handlers.isKnown && handlers.catchesAt(lineStart + columnNumber);
}

/** Where a script's code catches exceptions. Positions are offsets into its text. */
export class Handlers {
  /** False if the script does not parse. */
  readonly isKnown: boolean;
  readonly #functions: Node[] = [];
  readonly #guarded: Node[] = [];

  constructor(source: string) {
    const program = parseScript(source);
    this.isKnown = program !== undefined;
    if (program) walk(program, (node) => this.#note(node));
  }

  /** Whether the function that is at `offset` may catch what is thrown there. */
  catchesAt(offset: number): boolean {
    const isAround = (node: Node): boolean => containsOffset(node, offset);
    const functionStart = Math.max(-1, ...this.#functions.filter(isAround).map(startOffset));
    return !this.isKnown || this.#guarded.some((node) => isAround(node) && startOffset(node) > functionStart);
  }

  isTopLevel(offset: number): boolean {
    return !this.#functions.some((node) => containsOffset(node, offset));
  }

  #note(node: Node): void {
    if (isFunction(node)) this.#functions.push(node);
    if (node.type === "TryStatement" && node.handler) this.#guarded.push(node.block);
    // In `await load().catch(…)`, a stack trace puts the call at the `await`, outside the guarded `load().catch`.
    if (node.type === "AwaitExpression" && (this.#guarded.at(-1)?.start ?? -1) >= startOffset(node))
      this.#guarded.push(node);
    if (node.type !== "CallExpression" && node.type !== "OptionalCallExpression") return;
    const method = "property" in node.callee ? node.callee.property : undefined;
    if (method?.type === "Identifier" && CATCHING_METHOD.test(method.name)) this.#guarded.push(node.callee);
  }
}

/**
 * Whether an exception will pass through own code alone, and out of the top of an ES module. V8 calls such a one
 * caught, because Node's loader catches it, though only to end the process with it.
 */
async function escapesModule(channel: Channel, scripts: Script[]): Promise<boolean> {
  const request = { expression: STACK, returnByValue: true, silent: true };
  const { result } = await channel.ask("Runtime.evaluate", request, Stack);
  for (const [name, offset] of result.value) {
    // Node's microtask frames come between the stack and its awaiting callers.
    if (name.startsWith("node:internal/")) continue;
    const script = scripts.findLast((each) => each.isNamed(name));
    const handlers = await script?.getHandlers();
    if (!script || !handlers || handlers.catchesAt(offset)) return false;
    if (script.isModule && handlers.isTopLevel(offset)) return true;
  }
  return false;
}
