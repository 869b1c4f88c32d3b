import { takeUntil } from "../../lines.ts";
import type { Thrown } from "../../thrown.ts";
import type { Wording } from "../format.ts";

/** Without `-vv`, pytest cuts an operand that is longer than this, or that has more items. */
const MAX_OPERAND_LENGTH = 28;
const MAX_ITEMS = 4;
const KEPT = 12;
const CONTAINER_OR_TEXT = /^(?:[[{('"<]|b')/;
/** It also cuts its explanation, which leaves about this much room for the keys that differ. */
const KEYS_LENGTH = 450;
const EXPLANATION = /^(?:assert |pytest introspection follows)/;
const FIRST_DIFFERENCE = /^At index \d+ diff: /;
const EXTRA_ITEM = /^(?:Left|Right) contains (?:one more item|\d+ more items, first extra item): /;
const EXTRA_IN_SET = /^Extra items in the (?:left|right) set:$/;
const END_OF_SET = /^(?:Extra items |Use -v|Full diff|\.\.\.|$)/;
const KEY = /^\{(?<key>'[^']*'): /;
const MORE_ITEMS = /^(?:Left|Right) contains \d+ more items?:$/;
const BARE_ASSERT = /^assert (?:False|None|not True)$/;
const WHERE = /^\+ +where /;
const MAX_ORIGINS = 3;
const TOKEN = /[\w.:-]+|./g;
const COMPARES_TEXT = /^assert ['"].* == ['"]/;
const CHANGED = /^[+-] (?! +(?:where|and) )/;

/** Values that one verbosity shows whole and another cuts short. */
export const ASSERTION_WORDING: Wording = [
  { name: "left operand", pattern: /(?<=^assert ).+?(?= [=!]= )/g, becomes: abbreviate },
  { name: "right operand", pattern: /(?<= [=!]= )[[{('"<A-Zb].*/g, becomes: abbreviate },
];

/**
 * Shortens an object to the ends that pytest always shows. A long container or string is masked, since the explanation
 * gives its difference.
 */
function abbreviate(operand: string): string {
  const isLong = operand.length > MAX_OPERAND_LENGTH;
  if (!CONTAINER_OR_TEXT.test(operand)) return isLong ? `${operand.slice(0, KEPT)}...${operand.slice(-KEPT)}` : operand;
  return isLong || operand.includes("...") || operand.split(", ").length > MAX_ITEMS ? "<value>" : operand;
}

/** Keeps only the part of pytest's explanation of a failed `assert` that every verbosity level shows. */
export function withoutExplanation(thrown: Thrown): Thrown {
  if (thrown.type !== "AssertionError") return thrown;
  const [first = "", ...rest] = thrown.message.split("\n").map((line) => line.trim());
  const details = first.startsWith("assert ")
    ? [
        ...findDifferingItems(rest),
        ...findDifferingKeys(rest),
        ...findExtraItems(rest),
        ...(COMPARES_TEXT.test(first) ? findDifferingText(rest) : []),
        ...(BARE_ASSERT.test(first) ? findOrigins(rest) : []),
      ]
    : takeUntil(rest, 0, EXPLANATION);
  return { ...thrown, message: [first, ...details].join("\n").trim() };
}

function findDifferingItems(explanation: readonly string[]): string[] {
  return explanation.flatMap((line, at) => {
    if (explanation[at - 1] === "Differing attributes:") return `Differing attributes: ${line}`;
    return FIRST_DIFFERENCE.test(line) || EXTRA_ITEM.test(line) ? line : [];
  });
}

function findExtraItems(explanation: readonly string[]): string[] {
  const start = explanation.findIndex((line) => EXTRA_IN_SET.test(line)) + 1;
  const items = takeUntil(explanation, start, END_OF_SET);
  return start > 0 ? [`${explanation[start - 1]} ${items.sort().join(", ")}`] : [];
}

function findDifferingKeys(explanation: readonly string[]): string[] {
  const changed = explanation.filter((line) => line.includes("} != {")).sort();
  const extra = explanation.filter((_, at) => MORE_ITEMS.test(explanation[at - 1] ?? ""));
  return [
    ...changed.map((line) => `Differing items: ${line.slice(0, KEYS_LENGTH / changed.length)}`),
    ...extra.map((line) => `Extra items: ${KEY.exec(line)?.groups?.key ?? ""}`),
  ];
}

/** How much text surrounds a change depends on the verbosity, but the change does not. */
function findDifferingText(explanation: readonly string[]): string[] {
  const changes = explanation.filter((line) => CHANGED.test(line)).map((line) => line.replace(/\.\.\.$/, ""));
  const [expected = [], actual = []] = ["-", "+"].map((mark): string[] => {
    const text = changes.find((line) => line.startsWith(mark))?.slice(2);
    return text?.match(TOKEN) ?? [];
  });
  const before = countShared(expected, actual);
  const after = countShared(expected.slice(before).reverse(), actual.slice(before).reverse());
  const middle = (tokens: readonly string[]): string => tokens.slice(before, tokens.length - after).join("");
  return changes.length > 0 ? [`Differing text: '${middle(actual)}' != '${middle(expected)}'`] : [];
}

function countShared(ours: readonly string[], theirs: readonly string[]): number {
  const first = ours.findIndex((token, at) => token !== theirs[at]);
  return first < 0 ? ours.length : first;
}

/** The calls that gave a bare `False`, whose arguments are all the values that the report has. */
function findOrigins(explanation: readonly string[]): string[] {
  return explanation
    .filter((line) => WHERE.test(line))
    .slice(0, MAX_ORIGINS)
    .map((line) => line.replace(WHERE, "where "));
}
