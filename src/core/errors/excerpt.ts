import type { Candidate } from "./candidates.ts";
import { choose, type Output, pointAt } from "./choose.ts";
import { type Described, describe, identify } from "./describe.ts";
import { redactAndClip } from "./log/clip.ts";
import { findLine } from "./log/lines.ts";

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
/** Enough of a message to find the line that it is from. */
const CLUE_LENGTH = 30;

type Range = [start: number, end: number];

/** Redacted lines of a step that, read alone, have this error as their primary one. */
export function findExcerpt(candidate: Candidate, output: Output, error: Described): string | undefined {
  const tried = new Set<string>();
  const isIt = ({ finding, weakness }: Candidate): boolean =>
    finding.chain[0].message === candidate.finding.chain[0].message &&
    identify(describe(finding, weakness)) === identify(error);
  let shared: string | undefined;
  for (const cuts of cutsOf(candidate, output)) {
    for (const cut of cuts.filter((each) => !tried.has(each))) {
      tried.add(cut);
      const { redacted } = redactAndClip(cut);
      const index = choose(redacted).chosen.findIndex(isIt);
      if (index === 0) return redacted;
      if (index > 0) shared ??= pointAt(redacted, index);
    }
    if (shared) break;
  }
  return shared;
}

function* cutsOf(candidate: Candidate, { lines, ending }: Output): Iterable<string[]> {
  const { floor, at, end } = candidate.passage;
  const parts = findOwnParts(candidate, lines);
  for (const limit of [EXCERPT_LENGTH, 4 * EXCERPT_LENGTH]) {
    for (const [above, below] of MARGINS) {
      yield parts.map((part) => {
        const ranges: Range[] = [[Math.max(floor, at - above), at], ...part, [end, end + below]];
        const text = fit(joinLines(ranges.flatMap((range) => lines.slice(...range))), limit);
        // A step's last words are its failure only because the step is known to have failed.
        return candidate.isLastWords ? joinLines([text, ending]) : text;
      });
    }
  }
}

/** The lines of a passage that may be this finding's own, with those that head all of its findings. */
function findOwnParts(
  { passage: { at, end, findings }, finding, sign }: Candidate,
  lines: readonly string[],
): Range[][] {
  const whole: Range[] = [[at, end]];
  // Nothing says where the report of an unknown tool ends.
  if (sign)
    return [
      [[at, findLine(lines, at, (line) => line === "", end)]],
      whole,
      [[at, Math.min(end, at + 4)]],
      [[at, at + 1]],
    ];
  if (findings.length === 1) return [whole];
  const index = findings.indexOf(finding);
  if (findings.length === end - at) return [[[at + index, at + index + 1]]];
  const starts: number[] = [];
  for (const { testName, chain } of findings.slice(0, index + 2)) {
    const clue = (testName ?? chain[0].message).split("\n", 1).join().slice(-CLUE_LENGTH);
    starts.push(findLine(lines, (starts.at(-1) ?? at - 1) + 1, (line) => line.includes(clue), end));
  }
  const own: Range = [starts[index] ?? at, starts[index + 1] ?? end];
  return [[own], [[at, starts[0] ?? at], own], whole];
}

export function joinLines(lines: readonly string[]): string {
  return lines.join("\n").replace(/^\n+/, "").trimEnd();
}

/** Whole lines from both ends, since a trace may state its error at either. */
export function fit(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const [head, tail] = [text.slice(0, limit / 2), text.slice(-limit / 2)];
  return head.slice(0, head.lastIndexOf("\n")) + tail.slice(tail.indexOf("\n"));
}
