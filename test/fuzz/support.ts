import fc from "fast-check";
import { expect, inject } from "vitest";
import { getErrorMessage } from "../../src/core/failure.ts";
import { asOperator } from "../support/visitor.ts";
import { toJson } from "./mutate.ts";

const SEED = Number(process.env.FUZZ_SEED ?? 1);
/** Multiplies every test's number of cases. */
const RUNS = Number(process.env.FUZZ_RUNS ?? 1);
const SHOWN = 8;

/** Checks every case and lists those that fail. None is shrunk: each changes the state that the next one meets. */
export async function fuzz<T>(cases: fc.Arbitrary<T>, count: number, check: (value: T) => unknown) {
  const failures = new Map<string, string>();
  // Tests that share a generator would otherwise all make the same changes.
  const seed = [...expect.getState().currentTestName].reduce((sum, c) => (sum * 31 + c.charCodeAt(0)) | 0, SEED);
  for (const value of fc.sample(cases, { seed, numRuns: Math.ceil(count * RUNS), unbiased: true })) {
    try {
      await check(value);
    } catch (error) {
      const input = JSON.stringify(value).replace(/(.{1,8}?)\1{20,}/gu, "$1…");
      failures.set(getErrorMessage(error).slice(0, 300), input.slice(0, 1_500));
    }
  }
  const report = [...failures].slice(0, SHOWN).map(([problem, input]) => `${problem}\n  given ${input}`);
  if (report.length > 0) expect.fail(`With FUZZ_SEED=${SEED} FUZZ_RUNS=${RUNS}:\n${report.join("\n")}`);
}

export async function post(user: { headers: object }, path: string, value: unknown) {
  const headers = {
    ...user.headers,
    "Content-Type": "application/json",
    Accept: "application/json, text/event-stream",
  };
  const response = await fetch(inject("gateway").url + path, { method: "POST", headers, body: toJson(value) });
  const text = await response.text();
  expect(response.status, text).toBeLessThan(500);
  return { status: response.status, ...JSON.parse(/\{.*\}/s.exec(text)[0]) };
}

/** A refusal is not a defect or an outage, and says something. */
export function expectCause(error?: { code: string | number; message: string }) {
  if (!error) return;
  expect(["internal", "unavailable", "timeout", -32603], error.message).not.toContain(error.code);
  expect(error.message).toMatch(/\w+ \w+/);
}

/** Calls a tool with what no client would serialise, and checks any refusal. */
export async function callRaw(user: { headers: object }, name: string, args: unknown) {
  const message = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } };
  const { error, result } = await post(user, "/mcp/all", message);
  expectCause(error ?? (result.isError ? result.structuredContent.error : undefined));
  return result?.structuredContent ?? { error };
}

/** Postgres has taken every event: none waits, and none was parked. */
export async function expectDelivered() {
  let backlogs = [];
  const isWaiting = async () => {
    backlogs = [];
    for (let after = ""; after !== undefined; ) {
      const page = await asOperator("/outbox", { after });
      backlogs.push(...page.backlogs);
      after = page.next;
    }
    return backlogs.some(({ waiting }) => waiting > 0);
  };
  await expect.poll(isWaiting, { interval: 500, timeout: 120_000 }).toBe(false);
  expect(backlogs, JSON.stringify(backlogs)).toEqual([]);
}
