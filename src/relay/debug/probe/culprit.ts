import { posix } from "node:path";
import { isTestFile } from "../../../core/errors/paths/file-kinds.ts";
import type { Frame } from "../debuggee.ts";
import type { Throw } from "./findings.ts";

const MESSAGE_CHARS = 120;
const FRAMES_SOUGHT = 3;
/** The score of an exception whose message is in the output. */
const REPORTED = 2;

export interface Culprit {
  exception: Throw;
  cause?: Throw | undefined;
  other?: Throw | undefined;
  /** Nothing ties it to the failure but that it came last. */
  isGuess: boolean;
}

/**
 * Which exception made a run fail. A test runner or a server catches them all, and passing tests throw on purpose,
 * so it is the one that the program went on to report.
 */
export function findCulprit(throws: Throw[], printed: string, hasFailed: boolean): Culprit | undefined {
  const scored = throws.map((thrown) => ({ thrown, score: scoreOf(thrown, printed, hasFailed) }));
  // The sort is stable, so the latest of equals comes first.
  const [best, ...rest] = scored.reverse().sort((a, b) => b.score - a.score);
  if (!best || (best.score < REPORTED && !hasFailed)) return undefined;

  const causeOf = ({ causeIdentity }: Throw): Throw | undefined =>
    throws.findLast(({ identity }) => identity !== undefined && identity === causeIdentity);
  const reported = rest.filter(({ score }) => score >= REPORTED).map(({ thrown }) => thrown);
  const exception =
    reported.find((thrown) => causeOf(thrown) === best.thrown) ??
    reported.findLast((thrown) => isOrigin(thrown, best.thrown)) ??
    best.thrown;
  const cause = causeOf(exception);
  const others = [best.thrown, ...reported].filter(
    ({ frames: [top] }) => top && placeOf(top) !== placeOf(exception.frames[0]),
  );
  // A failed assertion is often only the echo of an error in the code under test.
  const other = others.find(({ frames: [top] }) => top && !isTestFile(top.path)) ?? others[0];
  return { exception, cause, other: cause ? undefined : other, isGuess: best.score < REPORTED };
}

/** A task group or a process pool throws a task's exception again where the task is waited for. */
function isOrigin(thrown: Throw, relayed: Throw): boolean {
  const isSame =
    thrown.type === relayed.type && thrown.message === relayed.message && relayed.isUncaught && !thrown.isUncaught;
  return (
    placeOf(thrown.frames[0]) !== placeOf(relayed.frames[0]) &&
    thrown.frames.length > 0 &&
    (isSame || relayed.type.endsWith("ExceptionGroup"))
  );
}

function scoreOf({ type, message, frames, isUncaught }: Throw, printed: string, hasFailed: boolean): number {
  const headline = message.trim().split("\n")[0]?.slice(0, MESSAGE_CHARS) ?? "";
  // A test's title can quote the message that it expects, but seldom after the error's type.
  const isLabelled = printed.includes(headline ? `: ${headline}` : type);
  const isQuoted = headline.length > 3 && printed.includes(headline);
  const sought = frames.slice(0, FRAMES_SOUGHT);
  const traced = sought.filter((frame) => isTraced(frame, printed)).length / Math.max(sought.length, 1);
  return Number(isLabelled) + Number(isQuoted) + 2 * traced + 2 * Number(isUncaught && hasFailed);
}

function isTraced({ path, line }: Frame, printed: string): boolean {
  const name = posix.basename(path);
  const spellings = [`${name}:${line}`, `${encodeURI(name)}:${line}`, `${name}", line ${line}`];
  return spellings.some((spelling) => [":", ",", ")", " ", "\n"].some((end) => printed.includes(spelling + end)));
}

function placeOf(frame: Frame | undefined): string {
  return `${frame?.path}:${frame?.line}`;
}
