import type { Thrown } from "../recognition.ts";
import type { Cursor, Finding, Format, Reading } from "./format.ts";

/** A reading of one failure that has no cause. */
export function single(kind: Finding["kind"], thrown: Partial<Thrown>, end: number): Reading {
  return { findings: [{ kind, chain: [{ type: undefined, message: "", frames: [], ...thrown }] }], end };
}

/** The named groups of each line that matches. */
export function groupsIn(lines: readonly string[], pattern: RegExp): Cursor["groups"][] {
  return lines.map((line) => pattern.exec(line)?.groups).filter((groups) => groups !== undefined);
}

/** The named groups of the first line that matches. */
export function firstMatch(lines: readonly string[], pattern: RegExp): Cursor["groups"] | undefined {
  return pattern.exec(lines.find((line) => pattern.test(line)) ?? "")?.groups;
}

export function withPathsAsTyped(format: Format): Format {
  return { ...format, isPathAsTyped: true };
}
