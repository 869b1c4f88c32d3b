import type { Thrown } from "../format.ts";
import { COMPARED, readClassName, readData, snapshot } from "./snapshot.ts";
import { isObject } from "./tests/listener.ts";

const MESSAGE_CHARS = 4_000;

/** jest's errors hold what they compared under `matcherResult`. */
export function isAssertionError(error: unknown): boolean {
  return readData(error, "name") === "AssertionError" || readData(error, "matcherResult") !== undefined;
}

export function describeError(error: unknown, at: number): Thrown {
  const [name, message] = [readData(error, "name"), readData(error, "message")];
  const compared = readData(error, "matcherResult") ?? error;
  const [actual, expected] = [readData(compared, "actual"), readData(compared, "expected")];
  const isComparison = actual !== undefined || expected !== undefined;
  const type = typeof name === "string" && name !== "Error" ? name : readClassName(error);
  return {
    type: isObject(error) && type !== "" && type !== "Object" ? type : "Error",
    message: (typeof message === "string" ? message : snapshot(error).text).slice(0, MESSAGE_CHARS),
    actual: isComparison ? snapshot(actual, COMPARED) : undefined,
    expected: isComparison ? snapshot(expected, COMPARED) : undefined,
    at,
  };
}
