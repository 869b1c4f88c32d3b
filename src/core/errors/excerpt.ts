import type { Candidate } from "./candidates.ts";
import { appendErrorPointer, chooseCause, type Output } from "./choose.ts";
import { buildIdentity, type DescribedError, describeFinding } from "./describe.ts";
import { findLine } from "./lines.ts";
import { redactAndClip } from "./log/clip.ts";

/** An excerpt is longer than this only when no shorter one has the error's signature. */
export const EXCERPT_LENGTH = 6 * 1024;

/** How far a report may reach above its opening line and below its last, the likeliest first. */
const MARGINS: readonly [above: number, below: number][] = [
  [0, 0],
  [1, 0],
  [2, 0],
  [4, 0],
  [6, 3],
  [14, 8],
  [60, 0],
];
/** This much of a message is used to find the line that it came from. */
const SEARCH_LENGTH = 30;

type Range = [start: number, end: number];

/** Finds a short part of the output that, when recognised alone, has this error as its primary one. It is redacted. */
export function findExcerpt(candidate: Candidate & { output: Output }, error: DescribedError): string | undefined {
  const tried = new Set<string>();
  const isSameError = ({ finding, weakness }: Candidate): boolean =>
    finding.chain[0].message === candidate.finding.chain[0].message &&
    buildIdentity(describeFinding(finding, weakness)) === buildIdentity(error);
  let shared: string | undefined;
  for (const cuts of listCuts(candidate, candidate.output)) {
    for (const cut of cuts.filter((each) => !tried.has(each))) {
      tried.add(cut);
      const { redacted } = redactAndClip(cut);
      const index = chooseCause(redacted).chosen.findIndex(isSameError);
      if (index === 0) return redacted;
      if (index > 0) shared ??= appendErrorPointer(redacted, index);
    }
    if (shared) break;
  }
  return shared;
}

function* listCuts(candidate: Candidate, { lines, ending }: Output): Iterable<string[]> {
  const { floor, at, end } = candidate.passage;
  const parts = findOwnParts(candidate, lines);
  for (const limit of [EXCERPT_LENGTH, 4 * EXCERPT_LENGTH]) {
    for (const [above, below] of MARGINS) {
      yield parts.map((part) => {
        const ranges: Range[] = [[Math.max(floor, at - above), at], ...part, [end, end + below]];
        const text = fitLines(joinLines(ranges.flatMap((range) => lines.slice(...range))), limit);
        // Without the CI system's note that the step failed, its last output would not be recognised as an error.
        return candidate.isLastOutput ? joinLines([text, ending]) : text;
      });
    }
  }
}

/** Guesses at which lines of a passage are this finding's, with and without the heading that its findings share. */
function findOwnParts(
  { passage: { at, end, findings }, finding, sign }: Candidate,
  lines: readonly string[],
): Range[][] {
  const whole: Range[] = [[at, end]];
  // Nothing says where the report of an unknown tool ends.
  if (sign) {
    const ends = [findLine(lines, at, (line) => line === "", end), end, Math.min(end, at + 4), at + 1];
    return ends.map((last) => [[at, last]]);
  }
  if (findings.length === 1) return [whole];
  const index = findings.indexOf(finding);
  if (findings.length === end - at) return [[[at + index, at + index + 1]]];
  const starts: number[] = [];
  for (const { testName, chain } of findings.slice(0, index + 2)) {
    const searchText = (testName ?? chain[0].message).split("\n", 1).join().slice(-SEARCH_LENGTH);
    starts.push(findLine(lines, (starts.at(-1) ?? at - 1) + 1, (line) => line.includes(searchText), end));
  }
  const own: Range = [starts[index] ?? at, starts[index + 1] ?? end];
  return [[own], [[at, starts[0] ?? at], own], whole];
}

export function joinLines(lines: readonly string[]): string {
  return lines.join("\n").replace(/^\n+/, "").trimEnd();
}

/** Keeps whole lines from both ends, since a trace may state its error at either. */
export function fitLines(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const [head, tail] = [text.slice(0, limit / 2), text.slice(-limit / 2)];
  return head.slice(0, head.lastIndexOf("\n")) + tail.slice(tail.indexOf("\n"));
}
