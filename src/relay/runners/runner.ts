import type { Arguments, OptionTable } from "./arguments.ts";
import type { LaunchedProgram } from "./launch.ts";

/** A test runner: how it is started, how it chooses tests, and how it reports them. Paths here are absolute. */
export interface Runner {
  name: string;
  /** How many words of `argv` start this runner. Undefined for another program. The first word has no folder. */
  countOwnWords(argv: string[]): number | undefined;
  /** A file that imports this runs its own tests under plain `node`. */
  library?: string;
  options: OptionTable;
  selection: Selection;
  /** Whether a relative path has the name of one of its test files. */
  isTest(path: string): boolean;
  /** Arguments that the project's settings add to every run. */
  readDefaultArgs?(cwd: string): string[];
  /** The files in which tests can be declared, as git pathspecs. */
  sources: string[];
  /** A reported name as its suites, outermost first, and then the test's own. */
  splitName(testName: string): string[];
  /** The ways in which source code would declare this test. */
  listDeclarationTexts(names: string[]): string[];
  /** Whether the run's folder and operands are sure to include this file. */
  selectsFile(run: TestRun, file: string): boolean;
  /** Whether the run's name filters, if it has any, are sure to let this test through. */
  selectsName(run: TestRun, test: Test): boolean;
  readResults(output: string, run: TestRun): TestResult[];
  /** Whether the output ends with at least one pass, and is complete enough to show that nothing failed. */
  hasPassingSummary(output: string, run: TestRun, test: Test): boolean;
  /** How to run only these tests. A test has a file only if the run selects it and its path is safe as an argument. */
  narrow(run: TestRun, tests: Test[]): Narrowing;
}

/** A command, read as one run of a test runner. */
export interface TestRun extends Arguments {
  runner: Runner;
  launch: LaunchedProgram;
  /** Where the runner starts, which a workspace option can make another folder than the command's. */
  cwd: string;
}

export interface Test {
  /** Empty for a file that failed to load, or that crashed its runner. */
  names: string[];
  file: string | undefined;
}

/** What one line of output says of a test or, with no names, of a whole file. */
export interface TestResult {
  status: "passed" | "failed" | "skipped";
  names: string[];
  /** A Go package's folder counts as the file of all its tests. */
  file?: string | undefined;
  /** One file can run in several of vitest's projects. */
  project?: string | undefined;
}

export interface Narrowing {
  /** In place of the run's own operands. */
  operands?: string[] | undefined;
  /** Options that choose tests by name. */
  filters?: string[] | undefined;
  /** Options that a partial run needs, such as to turn a coverage threshold off. */
  settings?: string[];
}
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
  /** Maps an admitted option to the grant's filter that it would loosen. */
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
  /** Undefined for an operand that does anything other than choose tests. */
  readOperand(operand: string, run: TestRun): OperandTests | undefined;
}

/** What an operand names. */
export interface OperandTests {
  /** A file or a folder, as written. */
  path: string;
  /** A suite or a test in that file, outermost first. */
  names?: string[];
  /** The folder is a package, of which only the tests are run, so it need not be a folder of tests. */
  isPackage?: boolean;
}

/** The parsers of JavaScript's runners take `true` or `false` for the value of the switch before it. */
export function readPath(path: string): OperandTests | undefined {
  return path === "true" || path === "false" ? undefined : { path };
}

/** False when the pattern is not a valid JavaScript regular expression. */
export function matchesPattern(pattern: string, text: string, flags = ""): boolean {
  try {
    return new RegExp(pattern, flags).test(text);
  } catch {
    return false;
  }
}

/** The named groups of each match of a global pattern. */
export function matchGroups(text: string, pattern: RegExp): Partial<Record<string, string>>[] {
  return [...text.matchAll(pattern)].map(({ groups }) => groups ?? {});
}
