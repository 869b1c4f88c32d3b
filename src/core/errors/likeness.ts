import * as z from "zod";
import { splitWords } from "../search/words.ts";
import { baseName } from "./paths/plain-path.ts";
import type { RecognisedError } from "./recognition.ts";
import { normaliseMessage } from "./signature/normalise.ts";
import {
  buildTestKey,
  describeTestFailure,
  failuresAgree,
  identifyTest,
  TestFailure,
  TestIdentity,
  testsAgree,
} from "./test-failure.ts";
import type { Thrown } from "./thrown.ts";

const MAX_WORDS = 24;
/** What stands for a number, a path or an id in a normalised message. */
const PLACEHOLDER = /<\w+>/g;
/** Words that occur in almost any message, or in the log level before one. */
const FILLER = new Set("error fatal uncaught exception a an the of in to for is at on e".split(" "));

/** Below this, two messages share only the kind of words that unrelated errors do. */
const NEAR = 0.6;
const SAME_TYPE = 0.04;
const SAME_FILE = 0.06;
const SAME_FUNCTION = 0.06;
const SAME_TEST = 0.2;

const Statement = z.object({ type: z.string().optional(), words: z.array(z.string()) });
type Statement = z.infer<typeof Statement>;

/** The few fields of an error that are compared to find similar errors. */
export const Gist = z.object({
  /** The words of the reported error's message, and of its root cause's. */
  statements: z.array(Statement),
  file: z.string().optional(),
  function: z.string().optional(),
  /** The failing test's identity, as one word of letters and digits. It is the second key. */
  test: z.string().optional(),
  /** What distinguishes that test from others with the same name, and how it failed. */
  identity: TestIdentity.optional(),
  failure: TestFailure.optional(),
});
export type Gist = z.infer<typeof Gist>;

export function buildGist(error: RecognisedError): Gist {
  const { testName } = error;
  const identity = identifyTest(error);
  const file = error.locations[0]?.file;
  return {
    statements: [error, ...error.causes.slice(-1)]
      .flatMap(buildStatements)
      .concat(identity?.check ? { words: [identity.check] } : []),
    file: file && baseName(file),
    function: error.parts.find(({ name }) => name === "function")?.value,
    test: testName ? buildTestKey(testName) : undefined,
    identity,
    failure: identity && describeTestFailure(error),
  };
}

/** Whether two errors are the same failure of the same test, though from different reporters or partly cut off. */
export function isSameTestFailure(a: Gist, b: Gist): boolean {
  return isSameTest(a, b) && a.failure !== undefined && b.failure !== undefined && failuresAgree(a.failure, b.failure);
}

/** How alike two errors are: 0 when not worth mentioning, and 1 or a little more for the same words. */
export function scoreLikeness(a: Gist, b: Gist): number {
  const scores = a.statements.flatMap((one) => b.statements.map((other) => scoreAgreement(one, other)));
  const wording = Math.max(0, ...scores);
  const isSameFile = a.file !== undefined && a.file === b.file;
  const isSameFunction = isSameFile && a.function !== undefined && a.function === b.function;
  const score = wording + (isSameFile ? SAME_FILE : 0) + (isSameFunction ? SAME_FUNCTION : 0);
  if (isSameTest(a, b)) return Math.max(score, NEAR) + SAME_TEST;
  return score >= NEAR ? score : 0;
}

function isSameTest(a: Gist, b: Gist): boolean {
  return a.identity !== undefined && b.identity !== undefined && testsAgree(a.identity, b.identity);
}

/** A message of several lines is also compared by its first line alone, since people often paste only that. */
function buildStatements({ type, message, frames }: Thrown): Statement[] {
  const files = frames.map(({ file }) => file);
  const [firstLine = ""] = message.split("\n", 1);
  return (
    [...new Set([firstLine, message])]
      .map((text) => listWords(normaliseMessage(text, files)))
      // A message such as `3 != 4` has no words, so the words of its type are used.
      .map((words) => ({ type, words: words.length > 0 ? words : listWords(type?.split(/\W+/).at(-1) ?? "") }))
      .filter(({ words }) => words.length > 0)
  );
}

function listWords(text: string): string[] {
  const words = splitWords(text.replace(PLACEHOLDER, " "));
  return words.filter((word) => !FILLER.has(word)).slice(0, MAX_WORDS);
}

function scoreAgreement(a: Statement, b: Statement): number {
  // A pasted line may have the error's type inside its message, while a whole trace has it as a separate field.
  const [ours, theirs] = [removeTypeWords(b, a.words), removeTypeWords(a, b.words)];
  const shared = ours.filter((word) => theirs.includes(word)).length;
  const dice = (2 * shared) / (ours.length + theirs.length);
  return dice + (a.type !== undefined && a.type === b.type ? SAME_TYPE : 0);
}

function removeTypeWords(other: Statement, words: string[]): string[] {
  const typeWords = listWords(other.type ?? "");
  return words.filter((word) => other.words.includes(word) || !typeWords.includes(word));
}
