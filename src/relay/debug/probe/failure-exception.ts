import { posix } from "node:path";
import type { Language } from "../../../core/errors/language.ts";
import { isTestFile } from "../../../core/errors/paths/file-kinds.ts";
import { recognise } from "../../../core/errors/recognise.ts";
import { printable } from "../../../core/text/printable.ts";
import type { Frame, Test, Thrown } from "../debuggee.ts";
import type { Findings, Throw } from "./findings.ts";

const MESSAGE_CHARS = 120;
const FRAMES_SOUGHT = 3;
/** The score of an exception whose message is in the output. */
const REPORTED = 2;
/** The score for matching the primary failure. It is higher than any score from the output alone. */
const LIKE_PRIMARY = 10;

/** The failure that the answer is about, when a run has several. */
export interface PrimaryFailure {
  test?: Test | undefined;
  /** As the test's runner gave it, or else as it was printed. */
  error?: Pick<Thrown, "type" | "message"> | undefined;
  language?: Language | undefined;
}

type ErrorText = { type: string | undefined; message: string };

export interface FailureException {
  exception: Throw;
  cause?: Throw | undefined;
  other?: Throw | undefined;
  /** It was chosen only because it was thrown last. */
  isGuess: boolean;
}

/**
 * Which exception made a run fail. A test runner or a server catches them all, and passing tests throw on purpose,
 * so it is the one that the primary failure reports.
 */
export function findFailureException(
  { throws, hasTests }: Findings,
  { test, error }: PrimaryFailure,
  printed: string,
  hasFailed: boolean,
): FailureException | undefined {
  // An exception with no test may come from a hook, or from a process that the test started.
  const possible = throws.filter((thrown) =>
    test ? (thrown.test ?? test) === test : thrown.test?.status !== "skipped",
  );
  const scored = possible.map((thrown) => {
    const score = scoreException(thrown, printed, hasFailed);
    // The error that a test runner reported decides. A printed message may fit many exceptions, so it only breaks a
    // tie.
    const weight = test ? LIKE_PRIMARY + Number(thrown.test === test) : score >= REPORTED ? 0.1 : 0;
    // Jest rewrites the messages of `assert`, but includes their stack trace.
    const isTracedThere = error && thrown.frames.slice(0, 1).some((top) => isInPrintedTrace(top, error.message));
    return { thrown, score: score + weight * (error ? compareErrors(thrown, error) || Number(isTracedThere) : 0) };
  });
  // The sort is stable, so the latest of equals comes first.
  const [best, ...rest] = scored.reverse().sort((a, b) => b.score - a.score);
  if (test && error && (best?.score ?? 0) < LIKE_PRIMARY) {
    // It was not seen to be thrown: a timeout, a rejection, or an assertion that only records its failure.
    const other = best && best.score >= REPORTED ? best.thrown : undefined;
    return { exception: { ...error, isUncaught: false, frames: [], test }, other, isGuess: false };
  }
  const mayGuess = hasFailed && (!hasTests || ["failed", "running"].includes(best?.thrown.test?.status ?? ""));
  if (!best || (best.score < REPORTED && !mayGuess)) return undefined;

  const findCause = ({ causeIdentity }: Throw): Throw | undefined =>
    throws.findLast(({ identity }) => identity !== undefined && identity === causeIdentity);
  const reported = rest.filter(({ score }) => score >= REPORTED).map(({ thrown }) => thrown);
  const exception =
    reported.find((thrown) => findCause(thrown) === best.thrown) ??
    reported.findLast((thrown) => isOrigin(thrown, best.thrown)) ??
    best.thrown;
  const cause = findCause(exception);
  // A test may throw the same error on purpose before it fails with it.
  const others = [best.thrown, ...reported].filter(
    ({ frames: [top], message }) =>
      top && formatPlace(top) !== formatPlace(exception.frames[0]) && !(test && message === exception.message),
  );
  // A failed assertion is often only a result of an error in the code under test.
  const other = others.find(({ frames: [top] }) => top && !isTestFile(top.path)) ?? others[0];
  return {
    exception: { ...exception, test: test ?? exception.test },
    cause,
    other: cause ? undefined : other,
    isGuess: best.score < REPORTED,
  };
}

/** A task group or a process pool throws a task's exception again where the task is waited for. */
function isOrigin(thrown: Throw, relayed: Throw): boolean {
  const isSame =
    thrown.type === relayed.type && thrown.message === relayed.message && relayed.isUncaught && !thrown.isUncaught;
  return (
    formatPlace(thrown.frames[0]) !== formatPlace(relayed.frames[0]) &&
    thrown.frames.length > 0 &&
    (isSame || relayed.type.endsWith("ExceptionGroup"))
  );
}

function scoreException({ type, message, frames, isUncaught }: Throw, printed: string, hasFailed: boolean): number {
  const headline = message.trim().split("\n")[0]?.slice(0, MESSAGE_CHARS) ?? "";
  // A test's title can quote the message that it expects, but seldom after the error's type.
  const isLabelled = printed.includes(headline ? `: ${headline}` : type);
  const isQuoted = headline.length > 3 && printed.includes(headline);
  const sought = frames.slice(0, FRAMES_SOUGHT);
  const traced = sought.filter((frame) => isInPrintedTrace(frame, printed)).length / Math.max(sought.length, 1);
  return Number(isLabelled) + Number(isQuoted) + 2 * traced + 2 * Number(isUncaught && hasFailed);
}

function isInPrintedTrace({ path, line }: Frame, printed: string): boolean {
  const name = posix.basename(path);
  const spellings = [`${name}:${line}`, `${encodeURI(name)}:${line}`, `${name}", line ${line}`];
  return spellings.some((spelling) => [":", ",", ")", " ", "\n"].some((end) => printed.includes(spelling + end)));
}

function formatPlace(frame: Frame | undefined): string {
  return `${frame?.path}:${frame?.line}`;
}

/** The error with `signature`, which the caller asked about, or else the output's primary error. */
export function findPrimaryFailure(printed: string, failed: Test[], signature: string | undefined): PrimaryFailure {
  const { errors, hasError } = recognise(printed);
  const error = errors.find((each) => each.signature === signature) ?? errors[0];
  const { type = "", message, testName = "", language } = error;
  const named = failed.filter(({ name }) => isSameTestName(name, testName));
  const candidates = named.length > 0 ? named : failed;
  const test = candidates.find(({ failure }) => failure && compareErrors(failure, error) > 0) ?? candidates[0];
  return { test, error: test ? test.failure : hasError ? { type, message } : undefined, language };
}

/** 2 when two errors begin with the same line, and 1 when one quotes the other, as when a message is added to. */
function compareErrors(a: ErrorText, b: ErrorText): number {
  const [ours, theirs] = [readFirstLine(a.message), readFirstLine(b.message)];
  if (ours === theirs) return ours || a.type === b.type ? 2 : 0;
  const quotes = (text: string, line: string): boolean => line.length > 3 && printable(text).includes(line);
  return Number(quotes(a.message, theirs) || quotes(b.message, ours));
}

function readFirstLine(message: string): string {
  return printable(message).trim().split("\n")[0]?.trim() ?? "";
}

/** Runners join a test's suites in different ways, and some print only the last of them. */
function isSameTestName(a: string, b: string): boolean {
  const [ours = "", theirs = ""] = [a, b].map((name) => ` ${name.match(/[\p{L}\p{N}_]+/gu)?.join(" ") ?? ""}`);
  return ours.endsWith(theirs) || theirs.endsWith(ours);
}
