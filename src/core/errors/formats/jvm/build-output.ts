import { findLine, type Groups } from "../../lines.ts";
import { toFrame } from "../../thrown.ts";
import { type Cursor, type Finding, toFinding } from "../format.ts";

/** Maven and sbt put a level before some lines. */
export const LEVEL = /(?:\[(?<level>ERROR|FATAL|WARN|WARNING|INFO|error|warn|info)\](?: |$))?/.source;

const LEVEL_TAG = new RegExp(`^${LEVEL}`);

const CARET = /^\s*\^+$/;

/** A path's start: a drive or scheme, then anything up to the colon before the position. */
export const PATH = /(?:file:\/{1,3})?(?:\/?[A-Za-z]:)?[^\s:[][^:]{0,400}/.source;

/** The line of code is left out, because Maven and Gradle do not always pass it on. */
export function toDiagnostic(groups: Groups, message: string, type?: string): Finding {
  return toFinding(readSeverity(groups), { type, message, frames: [toFrame(groups)] }, { isPathAsTyped: true });
}

/** The line that marks a column under the quoted code, if one comes within `distance` and before the `next` diagnostic. */
export function findCaret({ lines, at }: Cursor, distance: number, next: RegExp): number | undefined {
  const caret = findLine(lines, at + 1, (line) => CARET.test(stripLevel(line)) || next.test(line), at + distance);
  return CARET.test(stripLevel(lines[caret])) ? caret : undefined;
}

export function stripLevel(line = ""): string {
  return line.replace(LEVEL_TAG, "");
}

/** A compiler's own word for a diagnostic, or else the level at which the build tool logged it. */
function readSeverity({ severity, level }: Groups): "error" | "warning" {
  return /^[wi]/i.test(severity ?? level ?? "") ? "warning" : "error";
}
