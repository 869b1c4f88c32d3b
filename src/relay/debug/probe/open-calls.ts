import type { Variable } from "../../../core/debug/value.ts";
import type { SourceFunction } from "../../syntax/source-function.ts";
import type { Halt } from "../debuggee.ts";
import type { Hit } from "./history.ts";

const MAX_OPEN = 200;

interface OpenCall {
  hit: Hit;
  /** How many own frames the stack had when it started. */
  depth: number;
}

/**
 * One thread's recorded calls of a function that have not been seen to return. V8 gives a call no identity, so a
 * plain call is known by its depth, and one that can be suspended by its arguments. A call has a `result` here only
 * if an exception was thrown within it, which it may yet catch.
 */
export class OpenCalls {
  readonly #function: SourceFunction;
  /** Calls for which the condition was false return too. */
  readonly #isConditional: boolean;
  #calls: OpenCall[] = [];

  constructor(definition: SourceFunction, isConditional: boolean) {
    this.#function = definition;
    this.#isConditional = isConditional;
  }

  get isEmpty(): boolean {
    return this.#calls.length === 0;
  }

  open(hit: Hit, depth: number): void {
    // An open call at this depth or deeper must have ended by throwing.
    const live = this.#calls.filter((call) => this.#function.canSuspend || call.depth < depth);
    this.#calls = [...live, { hit, depth }].slice(-MAX_OPEN);
  }

  close(hit: Hit): void {
    this.#calls = this.#calls.filter((call) => call.hit !== hit);
  }

  /**
   * Stops tracking. A call that is still on the stack may yet catch its exception, so its `<threw>` result is cleared.
   */
  abandon(depth: number): void {
    for (const call of this.#calls) if (call.depth < depth) call.hit.result = undefined;
    this.#calls = [];
  }

  /** The hit of the call that a frame of a halt belongs to, unless that is in doubt. */
  async find(halt: Halt, frame: number): Promise<Hit | undefined> {
    const { canSuspend, parameters, reassigned } = this.#function;
    const possible = this.#calls
      .filter(({ hit, depth }) => (canSuspend ? hit.test === halt.test : depth === halt.frames.length - frame))
      .map(({ hit }) => hit);
    const [first] = possible;
    const mayBeUnrecorded = this.#isConditional && (canSuspend || first?.result !== undefined);
    if (!first || (possible.length === 1 && !mayBeUnrecorded)) return first;

    const unchanged = parameters.filter((name) => !reassigned.includes(name));
    if (mayBeUnrecorded && unchanged.length === 0) return undefined;
    const now = serialiseVariables(await halt.locals(frame, new Set()), unchanged);
    const matching = possible.filter(({ locals }) => serialiseVariables(locals, unchanged) === now);
    const unfailed = matching.filter(({ result }) => !result);
    const likely = unfailed.length > 0 ? unfailed : matching;
    return new Set(likely.map(({ locals }) => serialiseVariables(locals, parameters))).size === 1
      ? likely[0]
      : undefined;
  }
}

function serialiseVariables(variables: Variable[], names: string[]): string {
  return JSON.stringify(names.map((name) => variables.find((variable) => variable.name === name)));
}
