import { TEST_FILE } from "../../core/errors/paths/file-kinds.ts";

/** What the relay tells the recorders. */
export interface Plan {
  root: string;
  /** Where recordings are written. */
  folder: string;
  /** The names of the tests to record in full. With none, every test is recorded as far as that is cheap. */
  tests: string[];
  /** Whether to record in full what runs outside any test. */
  recordsProcess: boolean;
}

/** What a recorder keeps, whatever the length of the run. */
export const BOUNDS = {
  /** How many of a function's first and last calls are kept, in one statement of a test. */
  firstCalls: 8,
  lastCalls: 3,
  /** Steps in one call: half from its start and half from its end. */
  steps: 300,
  /** Statements in one test, divided in the same way. */
  statements: 200,
  /** Calls in one test. The latest are kept. */
  calls: 3_000,
  /** The depth of a chain of calls. A deeper call is recorded with no caller. */
  depth: 200,
  /** Failed tests that keep their calls, in one process. */
  failedTests: 8,
  /** Calls of one function in passing tests, in one process. */
  samples: 6,
  /** What one process writes about passing tests. */
  passedBytes: 16_000_000,
} as const;

const TEST_SUPPORT = /(?:^|\/)(?:tests?|specs?|e2e|__tests__|__mocks__)\/|(?:^|\/)conftest\.py$/;

/** Root-relative paths of tests, and of their helpers and fixtures. Python reads this pattern too. */
export const TEST_CODE = new RegExp(`${TEST_FILE.source}|${TEST_SUPPORT.source}`);
