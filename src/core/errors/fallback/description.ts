import type { Finding } from "../formats/format.ts";
import { findLine } from "../log/lines.ts";
import { WEAKNESSES } from "../weakness.ts";
import { isChatter, isRemark, signOf } from "./error-line.ts";
import { isGeneric, isRelayed } from "./generic.ts";
import { findFrames } from "./places.ts";
import { withoutPlaces } from "./statement.ts";

const MAX_LINES = 20;
const LAST_LINES = 3;
/** People write these, and a program's log of its work seldom does. */
const SMALL_WORD =
  /\b(?:the|an?|is|are|was|when|after|before|but|not|it|I|we|my|our|should|instead|only)\b|n't\b|\p{Lo}|\p{Script=Cyrillic}/iu;
/** A line that finds fault denies or demands something, or is about a file. */
const FINDS_FAULT =
  /\b(?:no|not|never|must|should|would|needs?|requires?|required|please|wrong|bad|dead|broken|too|only|without|instead|but|differs?|changed|modified|unused|duplicated?|expected|vulnerab\w+|warning|violat\w+|forbidden|outdated)\b|n't\b|(?:^|[\s[])[45]\d\d[\s\]]|^\W*(?:[MADR] +)?\w[\w./-]*\.[a-z]{1,5}(?::|$)/i;

/** A text with no sign of failure is signed as it stands. That is enough for a bug that a person describes. */
export function readDescription(allLines: readonly string[]): Finding {
  const lines = allLines.filter((line) => line !== "");
  const said = lines.slice(0, MAX_LINES * 10).filter((line) => !isChatter(line));
  const isWrittenByHand = said.length <= 2 || said.filter((line) => SMALL_WORD.test(line)).length * 3 >= said.length;
  const signs = lines.slice(0, MAX_LINES * 10).map(signOf);
  const listsTests = signs.includes("failed test") || signs.filter((sign) => sign === "passed test").length > 1;
  const isLog = !isWrittenByHand || listsTests || said.length * 4 < lines.length;
  return toDescription((said.length > 0 ? said : lines).slice(0, MAX_LINES), isLog ? WEAKNESSES.noError : undefined);
}

/**
 * What a failed command printed last, when none of it has a sign of failure. It is weak unless a line finds fault,
 * since the log of a program's work is the same whatever went wrong. In a long output, that line must be the last.
 */
export function readLastWords(allLines: readonly string[]): Finding | undefined {
  const lines = allLines.filter((line) => /\p{L}/u.test(line));
  // Other commands of the step may have run since.
  const afterSummary = lines.findLastIndex((line) => isRelayed(line)) + 1 || lines.length;
  const end = lines.slice(0, afterSummary < lines.length - MAX_LINES ? afterSummary : undefined).slice(-MAX_LINES);
  // A summary may lead on to its reason in the next line. The rest of what follows it is advice and statistics.
  const summary = findLine(end, 0, (line) => signOf(line) === "summary" && !line.endsWith(":"));
  const said = end.slice(0, FINDS_FAULT.test(end[summary + 1] ?? "") ? summary + 2 : summary);
  const isShort = lines.length <= MAX_LINES;
  const remarks = said.filter(isRemark).slice(isShort ? 0 : -LAST_LINES);
  const faults = remarks.filter((line) => FINDS_FAULT.test(line));
  const lead = (isShort ? faults[0] : faults.at(-1)) ?? remarks.at(-1);
  if (lead === undefined) return undefined;
  const isTelling = faults.length > 0 && (isShort || lead === said.findLast((line) => !isGeneric(line)));
  return toDescription([lead, ...remarks.filter((line) => line !== lead)], isTelling ? undefined : WEAKNESSES.noError);
}

function toDescription(lines: readonly string[], weakness: string | undefined): Finding {
  const message = lines.map((line) => withoutPlaces(line) || line).join("\n");
  const frames = lines.flatMap(findFrames);
  return { kind: "error", chain: [{ type: undefined, message, frames }], isPathAsTyped: true, weakness };
}
