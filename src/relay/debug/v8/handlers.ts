import type { Node } from "@babel/types";
import * as z from "zod";
import { containsOffset, isFunction, parseScript, startOffset, walk } from "../../syntax/javascript/tree.ts";
import type { Channel } from "./channel.ts";
import { type Location, ScriptSource } from "./protocol.ts";
import type { Script } from "./script.ts";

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

/** Whether the function at `location`, in any script, is known to catch what is thrown there. */
export async function catchesOwnThrow(channel: Channel, location: Location): Promise<boolean> {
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
export async function escapesModule(channel: Channel, scripts: Script[]): Promise<boolean> {
  const { result } = await channel.ask(
    "Runtime.evaluate",
    { expression: STACK, returnByValue: true, silent: true },
    Stack,
  );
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
