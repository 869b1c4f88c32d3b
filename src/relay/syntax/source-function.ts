/** Both count from 1. */
interface Place {
  line: number;
  column: number;
}

/** A named function, as it was written. */
export interface SourceFunction {
  /** Those of the classes, objects and functions around it, and then its own. */
  names: string[];
  /** The name that a function expression gives itself, besides the one that it is assigned to. */
  alias?: string | undefined;
  start: Place;
  body: Place;
  lastLine: number;
  parameters: string[];
  /** The parameters that its body assigns to. */
  reassigned: string[];
  /** It is async or a generator, so its calls can overlap. */
  canSuspend: boolean;
}

/** For a language whose debugger needs no more than the lines. */
export function spanLines(names: string[], line: number, lastLine: number): SourceFunction {
  const start = { line, column: 1 };
  return { names, start, body: start, lastLine, parameters: [], reassigned: [], canSuspend: false };
}
