import type { Format } from "../format.ts";
import { eslint } from "./eslint.ts";
import { jest } from "./jest.ts";
import { mocha } from "./mocha.ts";
import { nodeCrash } from "./node-crash.ts";
import { nodeTestSpec } from "./node-test-spec.ts";
import { nodeTestTap } from "./node-test-tap.ts";
import { tsc } from "./tsc.ts";
import { v8Stack } from "./v8-stack.ts";
import { vitest } from "./vitest.ts";

export const JAVASCRIPT_FORMATS: readonly Format[] = [
  eslint,
  jest,
  mocha,
  nodeCrash,
  nodeTestSpec,
  nodeTestTap,
  tsc,
  v8Stack,
  vitest,
];
