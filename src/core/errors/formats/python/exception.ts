import type { Frame, Thrown } from "../../recognition.ts";
import { parseTypedMessage } from "../format.ts";

export const CHAINED = /^\s*(?:The above exception was the direct cause|During handling of the above exception)/;
export const EXCEPTION = /^(?<type>[A-Za-z_][\w.<>]*)(?:: (?<message>.*)|:?$)/;

/** From `Type: message` and the message's further lines. Python lists frames outermost first. */
export function toException(lines: readonly string[], frames: readonly Frame[]): Thrown {
  return parseTypedMessage(lines, EXCEPTION, frames.toReversed());
}

/** pytest leaves the type off a plain `assert`. */
export function addAssertionType(text: string): string {
  return text.replace(/^assert /, "AssertionError: $&");
}
