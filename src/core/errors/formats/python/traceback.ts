import { findLine, measureIndent } from "../../lines.ts";
import { type Frame, type Thrown, toFrame } from "../../thrown.ts";
import { type Chain, type Format, parseTypedMessage, toReading } from "../format.ts";

export const CHAINED = /^\s*(?:The above exception was the direct cause|During handling of the above exception)/;
export const EXCEPTION = /^(?<type>[A-Za-z_][\w.<>]*)(?:: (?<message>.*)|:?$)/;

export const FRAME = /^\s*File "(?<file>[^"]+)", line (?<line>\d+)(?:, in (?<name>.+))?$/;
const HEADER = /Traceback \(most recent call last\):$/;
const BULLET = /^\s*(?:[-*]|(?:[Rr]eason|[Dd]etails?|DETAIL|[Ff]ield|[Ee]xpected|[Aa]ctual|[Gg]ot):) +\S/;
const PARAGRAPH_HEADING = /^[A-Z].*['\]]:$/;
const FIELD_NAME = /^\s*(?:[\w.]+$|Expected: )/;
const REWRITTEN = /^\s*AssertionError: assert /;
/** Lines between one exception and the first frame of the next in its chain. */
const MAX_GAP = 12;

/** Opens on a frame, since a syntax error and a hasty paste both come without the heading. */
export const pythonTraceback: Format = {
  opening: FRAME,
  read({ lines, at }) {
    const { chain, end } = readTraceback(lines, at);
    // Django's checks are raised as one exception, but each is a finding of its own.
    if (chain[0].type?.endsWith("SystemCheckError")) return { findings: [], end: end - 1 };
    return toReading("error", chain, end);
  },
};

/** One exception of a chain, and the first line after it. */
export interface Link {
  thrown: Thrown;
  end: number;
}

/** Reads from the first frame, on through every exception that this one led to. */
export function readTraceback(lines: readonly string[], at: number): { chain: Chain; end: number } {
  return readChain(lines, at, FRAME, readLink);
}

/** Every layout joins its exceptions with the same sentences. `read` takes one, from a line that matches `start`. */
export function readChain(
  lines: readonly string[],
  at: number,
  start: RegExp,
  read: (lines: readonly string[], at: number) => Link,
): { chain: Chain; end: number } {
  const causes: Thrown[] = [];
  let link = read(lines, at);
  const findNext = (): number | undefined => findNextLink(lines, link.end, start);
  for (let next = findNext(); next !== undefined; next = findNext()) {
    causes.push(link.thrown);
    link = read(lines, next);
  }
  return { chain: [link.thrown, ...causes.reverse()], end: link.end };
}

function readLink(lines: readonly string[], at: number): Link {
  const margin = Math.max(measureIndent(lines[at] ?? ""), 1);
  const endsFrames = (line: string): boolean => line !== "" && !FRAME.test(line) && measureIndent(line) < margin;
  const last = findLine(lines, at + 1, endsFrames);
  const frames = parseFrames(lines.slice(at, last));
  const first = lines[last]?.trim() ?? "";
  if (!EXCEPTION.test(first)) return { thrown: toException([], frames), end: last };
  const end = findMessageEnd(lines, last);
  return { thrown: toException([first, ...lines.slice(last + 1, end)], frames), end };
}

export function parseFrames(lines: readonly string[]): Frame[] {
  return lines.flatMap((line, at) => {
    const groups = FRAME.exec(line)?.groups;
    const next = lines[at + 1] ?? "";
    const statement = measureIndent(next) > measureIndent(line) ? next : undefined;
    return groups ? toFrame({ ...groups, statement }) : [];
  });
}

/** Nothing marks the end of a message, so it continues only over indented or bulleted lines, and their headings. */
export function findMessageEnd(lines: readonly string[], at: number): number {
  const margin = measureIndent(lines[at] ?? "");
  const isDetail = (line = ""): boolean => (measureIndent(line) > margin || BULLET.test(line)) && !FRAME.test(line);
  // pytest leaves a blank line above its explanation.
  const heads = (line: string): boolean => FIELD_NAME.test(line) || (line === "" && REWRITTEN.test(lines[at] ?? ""));
  let end = at + 1;
  // A further paragraph is part of it if that is a heading over details, as in a schema's complaints.
  const isHeading = (next: number): boolean => PARAGRAPH_HEADING.test(lines[next] ?? "") && isDetail(lines[next + 1]);
  const goesOn = (next: number): boolean =>
    isDetail(lines[next]) ||
    (heads(lines[next] ?? "") && isDetail(lines[next + 1])) ||
    (lines[next] === "" && isHeading(next + 1)) ||
    (lines[next - 1] === "" && isHeading(next));
  while (goesOn(end)) end++;
  return end;
}

function findNextLink(lines: readonly string[], from: number, start: RegExp): number | undefined {
  const joint = findLine(lines, from, [CHAINED, HEADER], from + MAX_GAP);
  if (!CHAINED.test(lines[joint] ?? "")) return undefined;
  const frame = findLine(lines, joint, start, joint + MAX_GAP);
  return start.test(lines[frame] ?? "") ? frame : undefined;
}

/** From `Type: message` and the message's further lines. Python lists frames outermost first. */
export function toException(lines: readonly string[], frames: readonly Frame[]): Thrown {
  return parseTypedMessage(lines, EXCEPTION, frames.toReversed());
}

/** pytest leaves the type off a plain `assert`. */
export function addAssertionType(text: string): string {
  return text.replace(/^assert /, "AssertionError: $&");
}
