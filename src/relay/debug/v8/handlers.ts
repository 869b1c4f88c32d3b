import { type Node, parse } from "acorn";
import { simple } from "acorn-walk";
import type { Channel } from "./channel.ts";
import { type Location, ScriptSource } from "./protocol.ts";

const MAX_PARSED_CHARS = 200_000;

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
  readonly #functions: Node[] = [];
  readonly #guarded: Node[] = [];
  #isUnknown = false;

  constructor(source: string) {
    try {
      simple(parse(source, { ecmaVersion: "latest", sourceType: "module", allowReturnOutsideFunction: true }), {
        Function: (node) => this.#functions.push(node),
        TryStatement: ({ block, handler }) => handler && this.#guarded.push(block),
        // A stack trace puts an awaiting call at its `await`, before the chain.
        AwaitExpression: (node) => (this.#guarded.at(-1)?.start ?? -1) >= node.start && this.#guarded.push(node),
        CallExpression: ({ callee }) => {
          const isChained = callee.type === "MemberExpression" && callee.property.type === "Identifier";
          if (isChained && /^(?:catch|then|allSettled|any)$/.test(source.slice(callee.property.start, callee.end))) {
            this.#guarded.push(callee);
          }
        },
      });
    } catch {
      this.#isUnknown = true;
    }
  }

  get isKnown(): boolean {
    return !this.#isUnknown;
  }

  /** Whether the function that is at `offset` may catch what is thrown there. */
  catchesAt(offset: number): boolean {
    const holds = ({ start, end }: Node): boolean => start <= offset && offset < end;
    const functionStart = Math.max(-1, ...this.#functions.filter(holds).map(({ start }) => start));
    return this.#isUnknown || this.#guarded.some((node) => holds(node) && node.start > functionStart);
  }

  isTopLevel(offset: number): boolean {
    return !this.#functions.some(({ start, end }) => start <= offset && offset < end);
  }
}
