import { type Node, parse } from "acorn";
import { simple } from "acorn-walk";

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
