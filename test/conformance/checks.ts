import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, type TestContext } from "vitest";
import { setUp } from "../support/pinned-programs.ts";

const CONFORMANCE = { script: "@modelcontextprotocol/conformance/dist/index.js", oldestNode: 22 };

/** Runs one scenario and returns its checks. The exit code is no guide: a scenario that checks nothing passes. */
export async function runScenario(context: TestContext, args: string[]) {
  const { cwd, run } = setUp(CONFORMANCE, context);
  const { stdout, stderr } = await run([...args, "--output-dir", cwd]);
  const results = readdirSync(cwd, { recursive: true }).find((path) => path.endsWith("checks.json"));
  if (!results) throw new Error(`The conformance tool wrote no results:\n${stdout}${stderr}`);
  return JSON.parse(readFileSync(join(cwd, results), "utf8"));
}

/** A warning, which is a SHOULD that was not met, counts as a failure. */
const HARMLESS = ["SUCCESS", "INFO", "SKIPPED"];
/** The tool adds this check to a scenario's own, so alone it proves nothing. */
const WIRE_SCHEMA = "wire-schema-valid";

/** Passes if something was checked, and the checks that failed are exactly the expected ones. */
export function expectConformance(checks, expectedFailures: Record<string, string> = {}) {
  const passed = checks.filter(({ id, status }) => status === "SUCCESS" && id !== WIRE_SCHEMA);
  const failed = checks.filter(({ status }) => !HARMLESS.includes(status));

  const unexpected = failed.filter(({ id }) => !(id in expectedFailures));
  expect(unexpected.map(({ id, status, errorMessage }) => `${status} ${id}: ${errorMessage}`)).toEqual([]);

  const stale = Object.keys(expectedFailures).filter((id) => !failed.some((check) => check.id === id));
  expect(stale, "Listed as expected failures, but they did not fail").toEqual([]);

  expect(passed.length, "No check passed").toBeGreaterThan(0);
}
