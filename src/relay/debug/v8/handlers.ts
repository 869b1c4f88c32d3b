import type { Node } from "@babel/types";
import { containsOffset, isFunction, parseScript, startOffset, walk } from "../../syntax/javascript/tree.ts";
import type { Channel } from "./channel.ts";
import { type Location, ScriptSource } from "./protocol.ts";

const MAX_PARSED_CHARS = 200_000;
const CATCHING_METHOD = /^(?:catch|then|allSettled|any)$/;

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
