import type { Frame } from "../../recognition.ts";
import type { Cursor, Finding, Format, Reading } from "../format.ts";

/** A reading of one failure that has only a message, and perhaps a place. */
export function plain(kind: Finding["kind"], message: string, end: number, frames: Frame[] = []): Reading {
  return { findings: [{ kind, chain: [{ type: undefined, message, frames }] }], end };
}

/** For lines that scripts print and survive, or that only echo a failure: any surer error in the log comes first. */
export const SYMPTOM: Finding["kind"] = "warning";

/** The named groups of each line that matches. */
export function groupsIn(lines: readonly string[], pattern: RegExp): Cursor["groups"][] {
  return lines.map((line) => pattern.exec(line)?.groups).filter((groups) => groups !== undefined);
}

/** For a tool that spells a path as its command line did, so that a file's folder comes and goes between runs. */
export function withPathsAsTyped(format: Format): Format {
  return {
    ...format,
    read(cursor) {
      const reading = format.read(cursor);
      return reading && { ...reading, findings: reading.findings.map((each) => ({ ...each, isPathAsTyped: true })) };
    },
  };
}
