import { findLine } from "../../lines.ts";
import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";

const HEADING = /^\s*(?<level>error|warning): (?<message>.+)/;
const PLACE =
  /^\s+(?:└─ )?(?:\([\w .]+\) )?(?<file>(?:[A-Za-z]:)?[^\s:│][^:]*\.(?:exs?|h?eex)):(?<line>\d+)(?::(?<column>\d+))?(?:: .*)?$/;
const MAX_LINES = 25;

/** The compiler's warnings, and since 1.15 its errors, which earlier versions raise as a CompileError. */
export const elixirDiagnostic: Format = {
  opening: HEADING,
  read({ lines, at, groups: { level, message = "" } }) {
    const last = findLine(lines, at + 1, [PLACE, HEADING, /^\S/], at + MAX_LINES);
    const place = PLACE.exec(lines[last] ?? "")?.groups;
    if (!place) return undefined;
    const isError = level === "error";
    const thrown = { type: isError ? "CompileError" : undefined, message, frames: [toFrame(place)] };
    return toReading(isError ? "error" : "warning", thrown, last + 1);
  },
};
