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
  /** Of one function's calls during one statement of a test: the first and the last ones. */
  firstCalls: 8,
  lastCalls: 3,
  /** Of one call's steps: half from its start and half from its end. */
  steps: 300,
  /** Of one test's statements, likewise. */
  statements: 200,
  /** Of one test's calls, the latest. */
  calls: 3_000,
  /** Of one chain of calls. A call below that has no caller. */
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
