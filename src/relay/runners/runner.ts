import type { Arguments, OptionTable } from "./arguments.ts";
import type { Launch } from "./launch.ts";
import type { Selection } from "./selection.ts";

/** A test runner: how it is started, how it chooses tests, and how it reports them. Paths here are absolute. */
export interface Runner {
  name: string;
  /** How many words of `argv` start it, if they do. The first word has no folder. */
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
  spellDeclarations(names: string[]): string[];
  /** Whether the run's folder and operands are sure to take in this test's file. */
  selectsFile(run: TestRun, file: string): boolean;
  /** Whether the run's name filters, if it has any, are sure to let this test through. */
  selectsName(run: TestRun, test: Test): boolean;
  readResults(output: string, run: TestRun): Result[];
  /** Whether the output closes with at least one pass, and is whole enough to show that nothing failed. */
  hasPassingSummary(output: string, run: TestRun, test: Test): boolean;
  /** Each test has a file only if the run selects that file, and its path is safe as an argument. */
  narrow(run: TestRun, tests: Test[]): Narrowing;
}

/** A command, read as one run of a test runner. */
export interface TestRun extends Arguments {
  runner: Runner;
  launch: Launch;
  /** Where the runner starts, which a workspace option can make another folder than the command's. */
  cwd: string;
}

export interface Test {
  /** Empty for a file that failed to load, or that crashed its runner. */
  names: string[];
  file: string | undefined;
}

/** What one line of output says of a test or, with no names, of a whole file. */
export interface Result {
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
