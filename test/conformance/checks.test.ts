import { expect, test } from "vitest";
import { expectConformance } from "./checks.ts";

const check = (id: string, status: string) => ({ id, status });
const PASS = check("a", "SUCCESS");

test.for([
  ["no checks", [], {}],
  ["only checks that prove nothing", [check("a", "SKIPPED"), check("wire-schema-valid", "SUCCESS")], {}],
  ["a failure", [PASS, check("b", "FAILURE")], {}],
  ["a warning", [PASS, check("b", "WARNING")], {}],
  ["an expected failure that passes", [PASS], { a: "why" }],
  ["an expected failure that never ran", [PASS], { b: "why" }],
])("a scenario with %s fails", ([, checks, expectedFailures]) => {
  expect(() => expectConformance(checks, expectedFailures)).toThrow();
});
