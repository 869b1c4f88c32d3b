import type { Finding } from "../formats/format.ts";
import { WEAKNESSES } from "../weakness.ts";
import { isChatter, isRemark } from "./error-line.ts";
import { isGeneric } from "./generic.ts";
import { findPlaces } from "./places.ts";
import { withoutPlaces } from "./statement.ts";

const MAX_LINES = 20;
const LAST_LINES = 3;
const COMMAND_FLAG = /^\s*[a-z./]\S* (?:\S+ ){0,2}--?[A-Za-z]/;
/** Three words in a row, as a command line, a path or a table does not have. */
const SENTENCE = /(?:^|\s)(?:[\p{L}'’$-]+[,:]? ){2}\p{L}{2,}|\p{Lo}{4}/u;
/** People write these, and a program's log of its work seldom does. */
const SMALL_WORD =
  /\b(?:the|an?|is|are|was|when|after|before|but|not|it|I|we|my|our|should|instead|only)\b|n't\b|[^\0-ɏ]/i;

/** A text with no sign of failure is signed as it stands. That is enough for a bug that a person describes. */
export function readDescription(allLines: readonly string[]): Finding {
  const lines = allLines.filter((line) => line !== "");
  const said = lines.slice(0, MAX_LINES * 10).filter((line) => !isChatter(line));
  const isWrittenByHand = said.length <= 2 || said.filter((line) => SMALL_WORD.test(line)).length * 3 >= said.length;
  const isLog = !isWrittenByHand || said.length * 4 < lines.length;
  return toFinding((said.length > 0 ? said : lines).slice(0, MAX_LINES), isLog ? WEAKNESSES.noError : undefined);
}

/**
 * What a failed command printed, when none of it has a sign of failure. A few lines with a sentence among them are its
 * complaint. Of more, only a sentence at the very end is, since the rest is the log of its work.
 */
export function readLastWords(allLines: readonly string[]): Finding | undefined {
  const said = allLines.filter((line) => /\p{L}/u.test(line));
  const remarks = said.slice(-MAX_LINES).filter(isRemark);
  const isShort = said.length <= MAX_LINES;
  const kept = isShort ? remarks : remarks.slice(-LAST_LINES);
  const sentence = kept.findLast((line) => SENTENCE.test(line) && !COMMAND_FLAG.test(line));
  if (sentence === undefined) return undefined;
  const isLast = sentence === said.findLast((line) => !isGeneric(line));
  const lines = [sentence, ...kept.filter((line) => line !== sentence)];
  return toFinding(lines, isShort || isLast ? undefined : WEAKNESSES.noError);
}

function toFinding(lines: readonly string[], weakness: string | undefined): Finding {
  const message = lines.map((line) => withoutPlaces(line) || line).join("\n");
  const frames = lines.flatMap((line) => findPlaces(line).map(({ frame }) => frame));
  return { kind: "error", chain: [{ type: undefined, message, frames }], isPathAsTyped: true, weakness };
}
