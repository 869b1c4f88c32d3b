import { toFrame } from "../frame.ts";
import type { Frame, Thrown } from "../recognition.ts";
import type { Chain, Finding, Format, Groups, Reading, Traits } from "./format.ts";

type Details = Omit<Finding, "kind" | "chain">;

/** `error` is a chain of causes, or one error whose missing fields are empty. */
export function toFinding(kind: Finding["kind"], error: Partial<Thrown> | Chain, details?: Details): Finding {
  const chain: Chain = Array.isArray(error) ? error : [{ type: undefined, message: "", frames: [], ...error }];
  return { kind, chain, ...details };
}

/** A reading with one finding. */
export function toReading(
  kind: Finding["kind"],
  error: Partial<Thrown> | Chain,
  end: number,
  details?: Details,
): Reading {
  return { findings: [toFinding(kind, error, details)], end };
}

/** A reading of an error followed by its causes, or undefined if the list is empty. */
export function toChainReading([error, ...causes]: readonly Thrown[], end: number): Reading | undefined {
  return error && toReading("error", [error, ...causes], end);
}

/**
 * The `read` of a format whose opening line is the whole report. It takes the groups `message`, `type`, `file`, `line`
 * and `column`. With a group `severity`, anything but an error is a warning.
 */
export function readOneLine(kind: Finding["kind"] = "error"): Format["read"] {
  return ({ at, groups: { severity = "error", type, message = "", ...place } }) => {
    const frames = place.file ? [toFrame(place)] : [];
    return toReading(severity.toLowerCase() === "error" ? kind : "warning", { type, message, frames }, at + 1);
  };
}

/** The named groups of each line that matches one of the patterns. */
export function matchLines(lines: readonly string[], ...patterns: RegExp[]): Groups[] {
  const matches = lines.map((line) => patterns.find((pattern) => pattern.test(line))?.exec(line)?.groups);
  return matches.filter((groups) => groups !== undefined);
}

/** The named groups of the first line that matches. */
export function firstMatch(lines: readonly string[], pattern: RegExp): Groups | undefined {
  return pattern.exec(lines.find((line) => pattern.test(line)) ?? "")?.groups;
}

/** Starts a new part at each line that matches `marker`, such as `Caused by: `, and removes the matched text. */
export function splitAt(lines: readonly string[], marker: RegExp): [string[], ...string[][]] {
  const parts: [string[], ...string[][]] = [[]];
  for (const line of lines) {
    if (marker.test(line)) parts.push([]);
    parts.at(-1)?.push(line.replace(marker, ""));
  }
  return parts;
}

export function joinTrimmed(lines: readonly string[], separator: string): string {
  return lines.map((line) => line.trim()).join(separator);
}

/** An error from the lines of its message. The first may match `heading`, which has the groups `type` and `message`. */
export function parseTypedMessage([first = "", ...rest]: readonly string[], heading: RegExp, frames: Frame[]): Thrown {
  const { type, message = type ? "" : first } = heading.exec(first)?.groups ?? {};
  return { type, message: [message, ...rest].join("\n").trim(), frames };
}

/** Gives each format the traits that it does not set itself. */
export function withDefaults(defaults: Traits, formats: readonly Format[]): Format[] {
  return formats.map((format) => ({ ...defaults, ...format }));
}
