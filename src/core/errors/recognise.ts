import { type Choice, type ChosenError, chooseCause } from "./choose.ts";
import { buildIdentity, type DescribedError, describeFinding } from "./describe.ts";
import { EXCERPT_LENGTH, findExcerpt, fitLines, joinLines } from "./excerpt.ts";
import { redactAndClip } from "./log/clip.ts";
import type { RecognisedError, Recognition } from "./recognition.ts";

export const MAX_ERRORS = 20;
/** Signing costs more than finding, and a log can repeat one error thousands of times. */
const MAX_FINDINGS = 100;
const MAX_ROUNDS = 4;

/** How many lines are kept above and below each report. A person reads them too, so the first leaves some context. */
const CONTEXTS: readonly [above: number, below: number][] = [
  [8, 8],
  [2, 0],
  [60, 20],
];

interface SignedError {
  chosen: ChosenError;
  error: DescribedError;
}

interface TextReading extends Omit<Choice, "chosen"> {
  redacted: string;
  /** Distinct by signature, the cause first. */
  signed: [SignedError, ...SignedError[]];
}

export type { Location, RecognisedError, Recognition } from "./recognition.ts";
export type { Frame, Thrown } from "./thrown.ts";

/** Finds and signs the errors in any text. Everything is read from `redacted`, so storing that loses nothing. */
export function recognise(text: string): Recognition {
  const { redacted: whole, clipped } = redactAndClip(text);
  const { redacted, hasError, signed } = readAndShorten(whole);
  const [first, ...others] = signed;
  const isAlone = others.length === 0 && redacted.length <= EXCERPT_LENGTH;
  const primary = toError(first, (isAlone ? undefined : findExcerpt(first.chosen, first.error)) ?? redacted);
  const rest = others.flatMap((other) => {
    const excerpt = findExcerpt(other.chosen, other.error);
    return excerpt === undefined ? [] : toError(other, excerpt);
  });
  return { redacted, clipped, hasError, errors: [primary, ...rest] };
}

function toError({ chosen, error }: SignedError, excerpt: string): RecognisedError {
  return { ...error, isFailure: chosen.isFailure, excerpt };
}

/** Recognises a text, then shortens it for as long as it gives the same failures, since the result is stored. */
function readAndShorten(redacted: string): TextReading {
  let reading = read(redacted);
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const shorter = findShorter(reading);
    if (!shorter) break;
    reading = shorter;
  }
  return reading;
}

function read(redacted: string): TextReading {
  const { chosen, ...choice } = chooseCause(redacted);
  const [primary, ...others] = chosen;
  const signed: TextReading["signed"] = [
    { chosen: primary, error: describeFinding(primary.finding, primary.weakness) },
  ];
  for (const each of others.slice(0, MAX_FINDINGS)) {
    if (signed.length === MAX_ERRORS) break;
    const error = describeFinding(each.finding, each.weakness);
    if (signed.every((earlier) => earlier.error.signature !== error.signature)) signed.push({ chosen: each, error });
  }
  return { ...choice, redacted, signed };
}

/** Prefers a cut that keeps every failure. For a very long log, one that keeps only the cause will do. */
function findShorter(reading: TextReading): TextReading | undefined {
  const failures = listFailures(reading);
  let withCause: TextReading | undefined;
  for (const cut of listCuts(reading)) {
    if (cut.length >= reading.redacted.length) continue;
    const shorter = read(redactAndClip(cut).redacted);
    const kept = listFailures(shorter);
    if (failures.every((failure, index) => failure === kept[index])) return shorter;
    if (kept[0] === failures[0]) withCause ??= shorter;
  }
  return reading.redacted.length > MAX_ERRORS * EXCERPT_LENGTH ? withCause : undefined;
}

function listFailures({ signed }: TextReading): string[] {
  return signed.flatMap(({ chosen, error }) => (chosen.isFailure ? buildIdentity(error) : []));
}

function* listCuts({ redacted, steps, signed }: TextReading): Iterable<string> {
  const whole = steps?.map(({ lines, ending }) => joinLines([joinLines(lines), ending])).join("\n");
  if ((whole ?? redacted).length > EXCERPT_LENGTH) {
    const all = signed.map(({ chosen }) => chosen);
    const failures = all.filter(({ isFailure }) => isFailure);
    for (const some of failures.length < all.length && !steps ? [all, failures] : [failures]) {
      for (const [above, below] of CONTEXTS) yield cutAround(some, above, below, EXCERPT_LENGTH);
      yield cutAround(some, 2, 2, Number.POSITIVE_INFINITY);
    }
  }
  if (whole !== undefined) yield whole;
}

/** The reports with the lines around them, in the log's order, and each step's ending. */
function cutAround(chosen: readonly ChosenError[], above: number, below: number, limit: number): string {
  const texts: string[] = [];
  for (const output of new Set(chosen.map((each) => each.output))) {
    const passages = chosen.filter((each) => each.output === output).map(({ passage }) => passage);
    let done = 0;
    for (const { at, end } of passages.sort((a, b) => a.at - b.at)) {
      const start = Math.max(done, at - above);
      if (start >= end + below) continue;
      if (start > done) texts.push("");
      done = end + below;
      texts.push(fitLines(output.lines.slice(start, done).join("\n"), limit));
    }
    texts.push(output.ending);
  }
  return joinLines(texts);
}
