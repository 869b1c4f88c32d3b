import { type Format, type Traits, withDefaults } from "../format.ts";
import { ava } from "./ava.ts";
import { bun } from "./bun.ts";
import { cutReport } from "./cut-report.ts";
import { deno } from "./deno.ts";
import { eslint } from "./eslint.ts";
import { expandedReport } from "./expanded-report.ts";
import { jasmine } from "./jasmine.ts";
import { jest, jestFileHeading } from "./jest.ts";
import { mocha, mochaTap } from "./mocha.ts";
import { nodeCrash } from "./node-crash.ts";
import { nodeTestSpec } from "./node-test-spec.ts";
import { playwright } from "./playwright.ts";
import { tsc } from "./tsc.ts";
import { v8Stack } from "./v8-stack.ts";
import { vitest } from "./vitest.ts";
import { JAVASCRIPT_WORDING } from "./wording.ts";

const TRAITS: Traits = { language: "javascript", wording: JAVASCRIPT_WORDING };

export const JAVASCRIPT_FORMATS: readonly Format[] = withDefaults(TRAITS, [
  ava,
  bun,
  cutReport,
  deno,
  eslint,
  expandedReport,
  jasmine,
  jest,
  jestFileHeading,
  mocha,
  mochaTap,
  nodeCrash,
  nodeTestSpec,
  playwright,
  tsc,
  v8Stack,
  vitest,
]);
