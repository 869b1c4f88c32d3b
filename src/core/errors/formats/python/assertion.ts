import { findLine } from "../../log/lines.ts";
import type { Thrown } from "../../recognition.ts";
import type { MessageRule } from "../../signature/message-rules.ts";

/** Without `-vv`, pytest cuts an operand that is longer than this, or that has more items. */
const MAX_OPERAND_LENGTH = 28;
const MAX_ITEMS = 4;
const KEPT = 12;
const CONTAINER_OR_TEXT = /^(?:[[{('"<]|b')/;
/** It also cuts its explanation, which leaves room for this many keys. */
const MAX_KEYS = 3;
const MAX_ITEM_LENGTH = 150;
const EXPLANATION = /^(?:assert |pytest introspection follows)/;
const FIRST_DIFFERENCE = /^At index \d+ diff: /;
const EXTRA_ITEM = /^(?:Left|Right) contains (?:one more item|\d+ more items, first extra item): /;
const EXTRA_IN_SET = /^Extra items in the (?:left|right) set:$/;
const END_OF_SET = /^(?:Extra items |Use -v|Full diff|\.\.\.|$)/;
const KEY = /^\{(?<key>'[^']*'): /;
const MORE_ITEMS = /^(?:Left|Right) contains \d+ more items?:$/;
const COMPARES_TEXT = /^assert ['"].* == ['"]/;
const CHANGED = /^[+-] (?! +(?:where|and) )/;

/** Values that one verbosity shows whole and another cuts short. */
export const ASSERTION_WORDING: readonly MessageRule[] = [
  { name: "left operand", pattern: /(?<=^assert ).+?(?= [=!]= )/g, becomes: abbreviate },
  { name: "right operand", pattern: /(?<= (?:[=!]=|in) )[[{('"<A-Zb].*/g, becomes: abbreviate },
];

/** Of an object, the ends that pytest always shows. The explanation says where a container or a text differs. */
function abbreviate(operand: string): string {
  const isLong = operand.length > MAX_OPERAND_LENGTH;
  if (!CONTAINER_OR_TEXT.test(operand)) return isLong ? `${operand.slice(0, KEPT)}...${operand.slice(-KEPT)}` : operand;
  return isLong || operand.includes("...") || operand.split(", ").length > MAX_ITEMS ? "<value>" : operand;
}

/** Of pytest's explanation under a failed `assert`, only what every verbosity shows. */
export function withoutExplanation(thrown: Thrown): Thrown {
  if (thrown.type !== "AssertionError") return thrown;
  const [first = "", ...rest] = thrown.message.split("\n").map((line) => line.trim());
  const details = first.startsWith("assert ")
    ? [
        ...differingItems(rest),
        ...differingKeys(rest),
        ...extraItems(rest),
        ...(COMPARES_TEXT.test(first) ? differingWords(rest) : []),
      ]
    : rest.slice(
        0,
        findLine(rest, 0, (line) => EXPLANATION.test(line)),
      );
  return { ...thrown, message: [first, ...details].join("\n").trim() };
}

function differingItems(explanation: readonly string[]): string[] {
  return explanation.flatMap((line, at) => {
    if (explanation[at - 1] === "Differing attributes:") return `Differing attributes: ${line}`;
    return FIRST_DIFFERENCE.test(line) || EXTRA_ITEM.test(line) ? line : [];
  });
}

function extraItems(explanation: readonly string[]): string[] {
  const start = explanation.findIndex((line) => EXTRA_IN_SET.test(line)) + 1;
  const items = explanation.slice(
    start,
    findLine(explanation, start, (line) => END_OF_SET.test(line)),
  );
  return start > 0 && items.length <= MAX_KEYS ? [`${explanation[start - 1]} ${items.sort().join(", ")}`] : [];
}

function differingKeys(explanation: readonly string[]): string[] {
  const keys = explanation
    .filter((line, at) => line.includes("} != {") || MORE_ITEMS.test(explanation[at - 1] ?? ""))
    .flatMap((line) =>
      line.includes("} != {") && line.length <= MAX_ITEM_LENGTH ? line : (KEY.exec(line)?.groups?.key ?? []),
    );
  return keys.length > 0 && keys.length <= MAX_KEYS ? [`Differing items: ${keys.sort().join(", ")}`] : [];
}

/** How much text surrounds a change depends on the verbosity, but the changed words do not. */
function differingWords(explanation: readonly string[]): string[] {
  const changes = explanation.filter((line) => CHANGED.test(line));
  const [expected = [], actual = []] = ["-", "+"].map((mark) =>
    changes
      .find((line) => line.startsWith(mark))
      ?.slice(2)
      .split(" "),
  );
  const added = actual.filter((word) => !expected.includes(word));
  const words = added.length > 0 ? added : expected.filter((word) => !actual.includes(word));
  return words.length > 0 ? [`Differing words: ${words.join(" ")}`] : [];
}
