import type { Finding } from "../formats/format.ts";
import { findLine } from "../lines.ts";
import { WEAKNESSES } from "../weakness.ts";
import { classifyLine, isNoise, mayBeComplaint } from "./error-line.ts";
import { isGeneric, saysChildFailed } from "./generic.ts";
import { findFrames } from "./places.ts";
import { withoutPlaces } from "./stated-error.ts";

const MAX_LINES = 20;
const LAST_LINES = 3;
/** Words that are common in what people write, and rare in logs. */
const EVERYDAY_WORD =
  /\b(?:the|an?|is|are|was|when|after|before|but|not|it|I|we|my|our|should|instead|only)\b|n't\b|\p{Lo}|\p{Script=Cyrillic}/iu;
/** Wording that suggests a problem: a negation, a demand, an HTTP error status, or a leading file name. */
const PROBLEM_WORDING =
  /\b(?:no|not|never|must|should|would|needs?|requires?|required|please|wrong|bad|dead|broken|too|only|without|instead|but|differs?|changed|modified|unused|duplicated?|expected|vulnerab\w+|warning|violat\w+|forbidden|outdated)\b|n't\b|(?:^|[\s[])[45]\d\d[\s\]]|^\W*(?:[MADR] +)?\w[\w./-]*\.[a-z]{1,5}(?::|$)/i;

/** A text with no sign of failure is signed as it stands. That is enough for a bug that a person describes. */
export function readDescription(allLines: readonly string[]): Finding {
  const lines = allLines.filter((line) => line !== "");
  const messageLines = lines.slice(0, MAX_LINES * 10).filter((line) => !isNoise(line));
  const isWrittenByHand =
    messageLines.length <= 2 ||
    messageLines.filter((line) => EVERYDAY_WORD.test(line)).length * 3 >= messageLines.length;
  const signs = lines.slice(0, MAX_LINES * 10).map(classifyLine);
  const listsTests = signs.includes("failed test") || signs.filter((sign) => sign === "passed test").length > 1;
  const isLog = !isWrittenByHand || listsTests || messageLines.length * 4 < lines.length;
  const described = messageLines.length > 0 ? messageLines : lines;
  return toDescription(described.slice(0, MAX_LINES), isLog ? WEAKNESSES.noError : undefined);
}

/**
 * The last output of a failed command in which no line has a sign of failure. It is weak unless a line's wording
 * suggests a problem, since progress output is the same for every failure. In a long output, that must be the last
 * line.
 */
export function readLastOutput(allLines: readonly string[]): Finding | undefined {
  const lines = allLines.filter((line) => /\p{L}/u.test(line));
  // Other commands of the step may have run since.
  const afterSummary = lines.findLastIndex((line) => saysChildFailed(line)) + 1 || lines.length;
  const end = lines.slice(0, afterSummary < lines.length - MAX_LINES ? afterSummary : undefined).slice(-MAX_LINES);
  // The line after a summary may give its reason. Anything later is advice and statistics.
  const summary = findLine(end, 0, (line) => classifyLine(line) === "summary" && !line.endsWith(":"));
  const messageLines = end.slice(0, PROBLEM_WORDING.test(end[summary + 1] ?? "") ? summary + 2 : summary);
  const isShort = lines.length <= MAX_LINES;
  const remarks = messageLines.filter(mayBeComplaint).slice(isShort ? 0 : -LAST_LINES);
  const faults = remarks.filter((line) => PROBLEM_WORDING.test(line));
  const lead = (isShort ? faults[0] : faults.at(-1)) ?? remarks.at(-1);
  if (lead === undefined) return undefined;
  const isSpecific = faults.length > 0 && (isShort || lead === messageLines.findLast((line) => !isGeneric(line)));
  return toDescription([lead, ...remarks.filter((line) => line !== lead)], isSpecific ? undefined : WEAKNESSES.noError);
}

function toDescription(lines: readonly string[], weakness: string | undefined): Finding {
  const message = lines.map((line) => withoutPlaces(line) || line).join("\n");
  const frames = lines.flatMap(findFrames);
  return { kind: "error", chain: [{ type: undefined, message, frames }], isPathAsTyped: true, weakness };
}
