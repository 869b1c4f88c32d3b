import { toFrame } from "../../frame.ts";
import { findLine, type Groups } from "../../lines.ts";
import { type Cursor, type Finding, toFinding } from "../format.ts";
import { readSeverity, stripLevel } from "./tags.ts";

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
