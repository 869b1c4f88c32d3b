import type { Frame, Thrown } from "../../recognition.ts";
import type { MessageRule } from "../../signature/message-rules.ts";

const TYPED = /^(?<type>\w*(?:Error|Exception))(?:: | ?(?=\())(?<message>.*)/s;
const ASSERTION = /^'[^']+':\s+Failed assertion: line \d+(?: pos \d+)?: (?<message>.*)/s;
/** A FormatException quotes its input above a caret. */
const QUOTED_INPUT = /\n.*\n *\^$/;

export const DART_WORDING: readonly MessageRule[] = [
  { name: "brackets, which hide a compared status", pattern: /<(\d+)>/g, becomes: "$1" },
  { name: "identity hash", pattern: /#[\da-f]{5}\b/g, becomes: "" },
  { name: "position in the input", pattern: / \(at (?:line \d+, )?character \d+\)/g, becomes: "" },
  { name: "map, before Dart 3", pattern: /_InternalLinkedHashMap/g, becomes: "_Map" },
  { name: "range", pattern: /^\((?:index|length)\): (?:Invalid value|Index out of range).*/g, becomes: "out of range" },
  { name: "errno, which differs by system", pattern: /, errno = \d+/g, becomes: "" },
];

/** Dart prints `toString()`, which for many errors does not name their class. */
export function toDartError(rawMessage: string, frames: Frame[]): Thrown {
  const text = rawMessage.trim().replace(QUOTED_INPUT, "");
  const assertion = ASSERTION.exec(text)?.groups;
  const { type, message = text } = assertion
    ? { ...assertion, type: "AssertionError" }
    : (TYPED.exec(text)?.groups ?? {});
  return { type, message, frames };
}
