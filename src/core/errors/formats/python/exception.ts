import type { Frame, Thrown } from "../../recognition.ts";

export const CHAINED = /^\s*(?:The above exception was the direct cause|During handling of the above exception)/;
export const EXCEPTION = /^(?<type>[A-Za-z_][\w.<>]*)(?:: (?<message>.*)|:?$)/;

/** From `Type: message` and the message's further lines. Python lists frames outermost first. */
export function toException([first = "", ...rest]: readonly string[], frames: readonly Frame[]): Thrown {
  const { type, message = type ? "" : first } = EXCEPTION.exec(first)?.groups ?? {};
  return { type, message: [message, ...rest].join("\n").trim(), frames: frames.toReversed() };
}

/** pytest leaves the type off a plain `assert`. */
export function typed(said: string): string {
  return said.replace(/^assert /, "AssertionError: $&");
}
