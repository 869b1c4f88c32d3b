import { printable } from "../text/printable.ts";
import { describe } from "./describe.ts";
import { findErrorLines } from "./fallback/error-line.ts";
import type { Finding } from "./formats/format.ts";
import { redactAndClip } from "./log/clip.ts";
import { cleanLines, endOfBlock, findLine } from "./log/lines.ts";
import { MAX_ERRORS, type RecognisedError, recognise } from "./recognise.ts";
import { type Passage, scan } from "./scan.ts";

/** How far above its opening line a report may begin, the likeliest first. */
const LINES_ABOVE = [0, 1, 2, 3, 4, 6, 10, 20, 40];
const SAYS_ERROR = /error|exception|fatal|panic/i;

interface Separated {
  error: RecognisedError;
  /** Redacted, and as little of the log as is recognised as this same error. */
  text: string;
  /** A compiler, bundler or linter reported it. */
  isBuild: boolean;
  count: number;
}

/**
 * Each error of a running program's log, with a text of its own. Such a log is mostly not a failure, so warnings
 * and the unsure signs that `recognise` falls back on are passed over.
 */
export function separateErrors(log: string, maxChars: number): Separated[] {
  const lines = cleanLines(redactAndClip(printable(log)).redacted);
  const { passages, unread } = scan(lines);
  const read = (...kinds: Finding["kind"][]): Separated[] => readErrors(lines, passages, kinds, maxChars);
  const errors = read("test", "error");
  if (errors.length > 0) return errors;
  const stated = statedErrors(unread, maxChars);
  return stated.length > 0 ? stated : read("symptom");
}

function readErrors(lines: string[], passages: Passage[], kinds: Finding["kind"][], maxChars: number): Separated[] {
  const errors = new Map<string, Separated>();
  for (const passage of passages) {
    for (const [index, finding] of passage.findings.entries()) {
      if (!kinds.includes(finding.kind)) continue;
      const error = describe(finding);
      const earlier = errors.get(error.signature);
      if (earlier) earlier.count++;
      else if (errors.size === MAX_ERRORS) return [...errors.values()];
      else {
        const texts = cutsOf(lines, passage, index).map((cut) => fitted(cut, maxChars));
        const text = texts.find((each) => recognise(each).errors[0].signature === error.signature) ?? texts[0] ?? "";
        errors.set(error.signature, { error, text, isBuild: finding.isBuild === true, count: 1 });
      }
    }
  }
  return [...errors.values()];
}

function cutsOf(lines: string[], { floor, at, end, findings }: Passage, index: number): string[][] {
  const starts = new Set(LINES_ABOVE.map((above) => Math.max(floor, at - above)));
  const cuts = [...starts].map((start) => lines.slice(start, end));
  // A linter's table has a row for each finding, under the file's name.
  const isTable = findings.length > 1 && findings.length === end - at;
  return isTable ? [[lines[at - 1] ?? "", lines[at + index] ?? ""], ...cuts] : cuts;
}

function statedErrors(lines: string[], maxChars: number): Separated[] {
  return findErrorLines(lines, "sure", MAX_ERRORS)
    .filter((at) => SAYS_ERROR.test(lines[at] ?? ""))
    .map((at) => {
      const end = findLine(lines, at, (line) => line === "", endOfBlock(lines, at));
      const text = fitted(lines.slice(at, end), maxChars);
      return { error: recognise(text).errors[0], text, isBuild: false, count: 1 };
    });
}

/** Whole lines from both ends, since a trace may state its error at either. */
function fitted(lines: string[], maxChars: number): string {
  const text = lines.join("\n").replace(/^\n+/, "").trimEnd();
  if (text.length <= maxChars) return text;
  const [head, tail] = [text.slice(0, maxChars / 2), text.slice(-maxChars / 2)];
  return head.slice(0, head.lastIndexOf("\n")) + tail.slice(tail.indexOf("\n"));
}
