import type { TestRun } from "./runner.ts";

/** Any name or pattern of tests. */
export const TEXT = /./;
export const COUNT = /^\d{1,6}$/;

/**
 * What may be added to a granted run of a runner. List only options that choose among tests or change what is
 * printed: none that loads a module, reads settings, writes a file or waits for input.
 */
export interface Selection {
  /** Options that take no value, separated by spaces. */
  switches: string;
  /** Options that take one. A list holds the only values allowed, and `operand` is held to the rules for operands. */
  values: Record<string, RegExp | string[] | "operand">;
  /** For an admitted option, the filter of a grant that it would loosen. */
  loosens?: Record<string, string>;
  /** The environment variable from which the runner reads more arguments. */
  argumentsVariable?: string;
  /** `-xkcart` is `-x` and `-k cart`. To the parsers of JavaScript's runners it is six options. */
  joinsShortOptions?: boolean;
  /** An option can take every word up to the next option, as jest's `--setupFiles` does. */
  hasListOptions?: boolean;
  /** After the first operand, every word is one. */
  needsOptionsFirst?: boolean;
  /** Operands only choose among the tests that the runner finds by itself. Otherwise it runs whatever they name. */
  hasFilterOperands?: boolean;
  /** Undefined for an operand that does something else than to choose tests. */
  readOperand(operand: string, run: TestRun): Target | undefined;
}

/** What an operand names. */
export interface Target {
  /** A file or a folder, as written. */
  path: string;
  /** A suite or a test in that file, outermost first. */
  names?: string[];
  /** The folder is a package, of which only the tests are run, so it need not be a folder of tests. */
  isPackage?: boolean;
}

/** The parsers of JavaScript's runners take `true` or `false` for the value of the switch before it. */
export function readPath(path: string): Target | undefined {
  return path === "true" || path === "false" ? undefined : { path };
}
