import type { Thrown } from "../format.ts";
import { COMPARED, readClassName, readData, snapshot } from "./snapshot.ts";
import { isObject, read } from "./tests/listener.ts";

const MESSAGE_CHARS = 4_000;

/** jest's errors hold what they compared under `matcherResult`. */
export function isAssertionError(error: unknown): boolean {
  return readData(error, "name") === "AssertionError" || readData(error, "matcherResult") !== undefined;
}

export function describeError(error: unknown, at: number): Thrown {
  const [name, message] = [readData(error, "name"), readMessage(error)];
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

/** Some assertion libraries work it out in a getter, which the runner is about to call anyway. */
function readMessage(error: unknown): unknown {
  try {
    return read(error, "message");
  } catch {
    return undefined;
  }
}
