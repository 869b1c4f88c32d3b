import type { Format } from "./format.ts";
import { eslint } from "./javascript/eslint.ts";
import { jest } from "./javascript/jest.ts";
import { mocha } from "./javascript/mocha.ts";
import { nodeCrash } from "./javascript/node-crash.ts";
import { nodeTestSpec } from "./javascript/node-test-spec.ts";
import { nodeTestTap } from "./javascript/node-test-tap.ts";
import { tsc } from "./javascript/tsc.ts";
import { v8Stack } from "./javascript/v8-stack.ts";
import { vitest } from "./javascript/vitest.ts";
import { exceptionGroup } from "./python/exception-group.ts";
import { pytest } from "./python/pytest.ts";
import { pythonTraceback } from "./python/traceback.ts";
import { unittest } from "./python/unittest.ts";

/** Where two formats open on the same line, the earlier one is asked first. */
export const FORMATS: readonly Format[] = [
  eslint,
  jest,
  mocha,
  nodeCrash,
  nodeTestSpec,
  nodeTestTap,
  tsc,
  v8Stack,
  vitest,

  exceptionGroup,
  pytest,
  pythonTraceback,
  unittest,
];
