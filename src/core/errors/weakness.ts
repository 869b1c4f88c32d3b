import { isGeneric, isGenericAssertion } from "./fallback/generic.ts";
import type { Finding } from "./formats/format.ts";
import { isTestFile } from "./paths/file-kinds.ts";
import { hidesFailure } from "./signature/assertion.ts";
import { isOwn } from "./thrown.ts";

const MAX_LINES = 10;
const CRASH = /segmentation fault|segfault|core dumped|bus error|\bkilled\b|\baborted\b|\bSIG[A-Z]{3,4}\b/i;
const REJECTION = /rejection|in promise/i;

export const WEAKNESSES = {
  summary:
    "The text says that something failed, but not why. Send the whole output of the command, with the error that is printed above its closing lines.",
  test: "The text names a failing test, but not how it failed. Send that test's own report, with its message and stack.",
  abbreviated:
    "The text has a failing test, but what it got and expected is cut off. Send that test's whole report, from the runner's default reporter.",
  assertion:
    "The text has a failed assertion, but neither its test nor its place. Send the whole report, with the test's name and the stack.",
  crash:
    "The text says that a program crashed or was killed, but not where. Send a backtrace, from a debugger or a sanitizer.",
  rejection:
    "A promise was rejected with no message and no stack. Reject with an Error, and send the stack that it prints.",
  noError:
    "Nothing in the text reads as an error. Send the output of the step that failed, with its standard error, or run it again with more verbose output.",
} as const;

/** If a finding is too generic for its signature to identify one bug, says what is missing and what to send instead. */
export function findWeakness({ chain, testName, kind, weakness }: Finding): string | undefined {
  if (weakness) return weakness;
  const root = chain.at(-1) ?? chain[0];
  if (kind === "test" && root.message === "" && root.type === undefined)
    return !testName && root.frames.length > 0 ? WEAKNESSES.abbreviated : WEAKNESSES.test;
  const isBareCheck = root.type === "AssertionError" && root.frames.length === 0;
  const isInTest =
    kind === "test" || isBareCheck || root.frames.some((frame) => isOwn(frame) && isTestFile(frame.file));
  if (isInTest && hidesFailure(root)) return WEAKNESSES.abbreviated;
  const lines = chain.flatMap(({ type = "", message }) => [
    type,
    ...message.split("\n", MAX_LINES).map((line) => line.replace(`'${testName}'`, "")),
  ]);
  const isCrash = lines.some((line) => CRASH.test(line));
  // A shell's note of a crash names the program and the script that ran it, which every crash of that program shares.
  if (isCrash && kind === "symptom") return WEAKNESSES.crash;
  if (!lines.every(testName ? isGeneric : isGenericAssertion)) return undefined;
  const isPlaced = chain.some(({ frames }) => frames.some((frame) => isOwn(frame) && !frame.isOptional));
  if (isPlaced && kind !== "symptom") return undefined;
  if (isCrash) return WEAKNESSES.crash;
  if (testName) return WEAKNESSES.test;
  if (lines.some((line) => REJECTION.test(line))) return WEAKNESSES.rejection;
  return lines.every(isGeneric) ? WEAKNESSES.summary : WEAKNESSES.assertion;
}
