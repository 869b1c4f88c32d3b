import { findLine } from "../../log/lines.ts";
import type { Thrown } from "../../recognition.ts";
import type { MessageRule } from "../../signature/message-rules.ts";

/** Without `-vv`, pytest cuts an operand that is longer than this, or that has more items. */
const MAX_OPERAND_LENGTH = 28;
const MAX_ITEMS = 4;
/** It also cuts its explanation, which leaves room for this many keys. */
const MAX_KEYS = 3;
const EXPLANATION = /^(?:assert |pytest introspection follows)/;
const FIRST_DIFFERENCE = /^At index \d+ diff: /;
const KEY = /^\{(?<key>'[^']*'): /;
const MORE_ITEMS = /^(?:Left|Right) contains \d+ more items?:$/;
const COMPARES_TEXT = /^assert ['"].* == ['"]/;
const CHANGED = /^[+-] (?! +(?:where|and) )/;

/** Values that one verbosity shows whole and another cuts short. */
export const ASSERTION_WORDING: readonly MessageRule[] = [
  { name: "left operand", pattern: /(?<=^assert ).+?(?= [=!]= )/g, becomes: "<value>", when: isCutShort },
  { name: "right operand", pattern: /(?<= (?:[=!]=|in) )[[{('"<A-Zb].*/g, becomes: "<value>", when: isCutShort },
];

function isCutShort(operand: string): boolean {
  return operand.length > MAX_OPERAND_LENGTH || operand.includes("...") || operand.split(", ").length > MAX_ITEMS;
}

/** Of pytest's explanation under a failed `assert`, only what every verbosity shows. */
export function withoutExplanation(thrown: Thrown): Thrown {
  if (thrown.type !== "AssertionError") return thrown;
  const [first = "", ...rest] = thrown.message.split("\n").map((line) => line.trim());
  const details = first.startsWith("assert ")
    ? [...differingItems(rest), ...differingKeys(rest), ...(COMPARES_TEXT.test(first) ? differingWords(rest) : [])]
    : rest.slice(
        0,
        findLine(rest, 0, (line) => EXPLANATION.test(line)),
      );
  return { ...thrown, message: [first, ...details].join("\n").trim() };
}

function differingItems(explanation: readonly string[]): string[] {
  return explanation.flatMap((line, at) => {
    if (explanation[at - 1] === "Differing attributes:") return `Differing attributes: ${line}`;
    return FIRST_DIFFERENCE.test(line) ? line : [];
  });
}

function differingKeys(explanation: readonly string[]): string[] {
  const keys = explanation
    .filter((line, at) => line.includes("} != {") || MORE_ITEMS.test(explanation[at - 1] ?? ""))
    .flatMap((line) => KEY.exec(line)?.groups?.key ?? []);
  return keys.length > 0 && keys.length <= MAX_KEYS ? [`Differing keys: ${keys.sort().join(", ")}`] : [];
}

/** How much text surrounds a change depends on the verbosity, but the changed words do not. */
function differingWords(explanation: readonly string[]): string[] {
  const changes = explanation.filter((line) => CHANGED.test(line)).map((line) => line.slice(2).split(" "));
  const [expected = [], actual = []] = changes;
  const words = actual.filter((word) => !expected.includes(word));
  return changes.length === 2 && words.length > 0 ? [`Differing words: ${words.join(" ")}`] : [];
}
