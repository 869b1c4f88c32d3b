import * as z from "zod";
import { digest } from "../digest.ts";
import { isTestFile } from "./paths/file-kinds.ts";
import { baseName, isAbsolute } from "./paths/plain-path.ts";
import type { RecognisedError } from "./recognition.ts";
import {
  hasOnlyStockWords,
  isAbbreviated,
  isAssertion,
  showsActualValue,
  statesBothValues,
} from "./signature/assertion.ts";
import { maskVolatileText, normaliseAssertion, normaliseMessage } from "./signature/normalise.ts";
import { isOwn } from "./thrown.ts";

const KEY_LENGTH = 24;
const KEY_WORDS = 3;
/** `TestCart.test_total[2.5]`, as Python and the JVM name a test. */
const IN_A_CLASS = /^(?<classes>(?:\w+\.)+)(?<name>\w+(?: ?[[(].*[\])])?)$/;

/** What distinguishes a test from others with the same name. A reporter may leave out any of it. */
export const TestIdentity = z.object({
  /** Its suites, outermost first, and then its own. */
  names: z.array(z.string()),
  /** The test files on its stack. */
  files: z.array(z.string()),
  /** The line of the test that failed, as `cart_test_js_12`. It stands in for a name that `tail` cut off. */
  check: z.string().optional(),
});
export type TestIdentity = z.infer<typeof TestIdentity>;

const MAX_SUMMARY_LENGTH = 300;
const DIGEST_LENGTH = 16;
/** A line that was cut to the terminal's width. */
const CUT = /(?:\.\.\.|…)$/;
/** Matches when `tail` kept a diff but cut off the message above it. */
const STARTS_WITH_DIFF = /^(?:- |Expected(?: (?!values)\w+)?: )/;
const NAMES_A_VALUE = /['\d]/;

const Place = z.object({
  /** Empty when the text was cut between the lines of code and the stack. */
  file: z.string(),
  line: z.number(),
  column: z.number().optional(),
  function: z.string().optional(),
  statement: z.string().optional(),
  /** A digest of the line of code above. */
  previous: z.string().optional(),
});
type Place = z.infer<typeof Place>;

/** What a report says of a test's failure. Reporters leave out different parts, and `tail` or `grep` cut off more. */
export const TestFailure = z.object({
  type: z.string().optional(),
  isAssertion: z.boolean(),
  /** The first line of the root cause's message. */
  summary: z.string(),
  /** Digests: of the lines after the first, of the whole message as it is signed, and of what wrapped it. */
  details: z.string().optional(),
  message: z.string().optional(),
  wrapper: z.string().optional(),
  /** The message has words beyond those that any assertion prints. */
  isSpecific: z.boolean(),
  place: Place.optional(),
  /** Where the test called a helper, when the helper's assertion is too generic to identify the failure. */
  call: z.string().optional(),
});
type TestFailure = z.infer<typeof TestFailure>;

export function describeTestFailure(error: RecognisedError): TestFailure {
  const root = error.causes.at(-1) ?? error;
  const part = (name: string): string | undefined => error.parts.find((each) => each.name === name)?.value;
  const files = root.frames.map(({ file }) => file);
  const isAssertionFailure = isAssertion(root);
  const [first = "", ...rest] = (STARTS_WITH_DIFF.test(root.message) ? `\n${root.message}` : root.message).split("\n");
  const normalise = isAssertionFailure ? normaliseAssertion : normaliseMessage;
  const site = root.frames.find(isOwn) ?? root.frames.find(({ file, line }) => file === "" && line);
  return {
    type: root.type === "Error" ? undefined : part("type"),
    isAssertion: isAssertionFailure,
    summary: normalise(first, files).slice(0, MAX_SUMMARY_LENGTH).toWellFormed(),
    details: toShortDigest(normalise(["", ...rest].join("\n"), files)),
    message: toShortDigest(part("message")),
    wrapper: toShortDigest(part("wrapper")),
    isSpecific: !hasOnlyStockWords(part("message") ?? ""),
    call: toShortDigest(part("call")),
    place: site?.line
      ? {
          file: site.file,
          line: site.line,
          column: site.column,
          function: isTestFile(site.file) ? undefined : part("function"),
          statement: isOwn(site) ? part("statement") : undefined,
          previous: toShortDigest(part("previous")),
        }
      : undefined,
  };
}

/** Whether two failures of one test agree in each field that both have, and those are enough to identify the bug. */
export function failuresAgree(a: TestFailure, b: TestFailure): boolean {
  const isSpecific = a.isSpecific && b.isSpecific;
  return (
    agreeIfBothPresent(a.type, b.type) &&
    a.wrapper === b.wrapper &&
    a.call === b.call &&
    messagesAgree(a, b) &&
    (a.place && b.place ? placesAgree(a.place, b.place, isSpecific) : isSpecific)
  );
}

function messagesAgree(a: TestFailure, b: TestFailure): boolean {
  if (a.message === undefined || b.message === undefined) {
    // An exception may have a type and no message.
    return a.message === b.message && a.type !== undefined && a.type === b.type;
  }
  if (a.details !== undefined && b.details !== undefined) {
    return a.message === b.message || (a.details === b.details && (a.summary === "" || b.summary === ""));
  }
  if (isCutFrom(a, b) || isCutFrom(b, a)) return true;
  if (a.isAssertion && (isAbbreviated(a.summary) || isAbbreviated(b.summary))) return false;
  return a.details === b.details ? a.message === b.message : a.summary === b.summary && isEnoughAlone(a);
}

/** Whether a first line says what went wrong, or only introduces the lines that do. */
function isEnoughAlone({ isAssertion, summary }: TestFailure): boolean {
  return isAssertion ? statesBothValues(summary) : NAMES_A_VALUE.test(summary) && !summary.endsWith(":");
}

/** Whether `cut` is `whole` ended by an ellipsis, and still shows the actual value, in which bugs would differ. */
function isCutFrom(cut: TestFailure, whole: TestFailure): boolean {
  const kept = cut.summary.replace(CUT, "");
  return kept !== cut.summary && whole.summary.startsWith(kept) && showsActualValue(kept);
}

function placesAgree(a: Place, b: Place, isMessageSpecific: boolean): boolean {
  // Babel's source maps give frames the wrong function names, so at the same line and column the names may differ.
  const isSameSpot = a.line === b.line && a.column !== undefined && a.column === b.column;
  if (!pathsAgree(a.file, b.file) || !(isSameSpot || agreeIfBothPresent(a.function, b.function))) return false;
  if (a.statement !== undefined && b.statement !== undefined) {
    // A test can make one check twice, and then only its line or the code above tells which failed.
    const isSameCheck =
      isMessageSpecific || a.line === b.line || (a.previous !== undefined && a.previous === b.previous);
    return isSameCheck && statementsAgree(a.statement, b.statement);
  }
  if (a.line === b.line) return true;
  // Lines move with every edit, so different lines match only with a specific message, and the same column or a test
  // file.
  return isMessageSpecific && (a.column !== undefined ? a.column === b.column : isTestFile(a.file));
}

function statementsAgree(a: string, b: string): boolean {
  const isStart = (cut: string, whole: string): boolean => CUT.test(cut) && whole.startsWith(cut.replace(CUT, ""));
  return a === b || isStart(a, b) || isStart(b, a);
}

function agreeIfBothPresent(a: string | undefined, b: string | undefined): boolean {
  return a === undefined || b === undefined || a === b;
}

function toShortDigest(text: string | undefined): string | undefined {
  return text ? digest(text).slice(0, DIGEST_LENGTH) : undefined;
}

/** A digest of the name's last words, since some reporters omit suites and others do not mark where they end. */
export function buildTestKey(testName: string): string {
  const words = splitTestName(testName).at(-1)?.split(" ") ?? [];
  return digest(words.slice(-KEY_WORDS).join(" ")).slice(0, KEY_LENGTH);
}

export function identifyTest({ testName, frames }: RecognisedError): TestIdentity | undefined {
  const inTests = frames.filter((frame) => isOwn(frame) && isTestFile(frame.file));
  const { file = "", line } = inTests.at(-1) ?? {};
  const check = line ? `${baseName(file).replace(/\W/g, "_").toLowerCase()}_${line}` : undefined;
  if (!testName && !check) return undefined;
  return {
    names: testName ? splitTestName(testName) : [],
    files: [...new Set(inTests.map((frame) => frame.file))],
    check,
  };
}

/** Whether two reports are of the same test: the names agree, and so do the files if both have any. */
export function testsAgree(a: TestIdentity, b: TestIdentity): boolean {
  const isNamed = a.names.length > 0 && b.names.length > 0;
  const isFileUnknown = a.files.length === 0 || b.files.length === 0;
  return (
    (isNamed ? namesAgree(a.names, b.names) : a.check === b.check) &&
    (isFileUnknown || a.files.some((one) => b.files.some((other) => pathsAgree(one, other))))
  );
}

function namesAgree(a: readonly string[], b: readonly string[]): boolean {
  return endsAgree(a, b) || a.join(" ") === b.join(" ");
}

/**
 * Compares paths from the end, since a relative one starts at the runner's folder. Two absolute paths may be of
 * different checkouts, so only their file names are compared.
 */
function pathsAgree(a: string, b: string): boolean {
  const depth = isAbsolute(a) && isAbsolute(b) ? 1 : Number.POSITIVE_INFINITY;
  const names = (path: string): string[] => path.split("/").filter((name) => name !== "..");
  return endsAgree(names(a).slice(-depth), names(b).slice(-depth));
}

function endsAgree(a: readonly string[], b: readonly string[]): boolean {
  const [ours, theirs] = [a.filter(Boolean).reverse(), b.filter(Boolean).reverse()];
  return ours.slice(0, theirs.length).every((name, at) => name === theirs[at]);
}

export function splitTestName(testName: string): string[] {
  const { classes, name } = IN_A_CLASS.exec(testName)?.groups ?? {};
  const names = classes && name ? [...classes.split(".").slice(0, -1), name] : testName.split(" > ");
  return names.map((each) => maskVolatileText(each).trim() || each);
}
