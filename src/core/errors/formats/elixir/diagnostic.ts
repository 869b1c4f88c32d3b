import { toFrame } from "../../frame.ts";
import { findLine } from "../../log/lines.ts";
import type { Format } from "../format.ts";
import { ELIXIR_WORDING } from "./wording.ts";

const HEADING = /^\s*(?<level>error|warning): (?<message>.+)/;
const PLACE =
  /^\s+(?:└─ )?(?:\([\w .]+\) )?(?<file>(?:[A-Za-z]:)?[^\s:│][^:]*\.(?:exs?|h?eex)):(?<line>\d+)(?::(?<column>\d+))?(?:: .*)?$/;
const MAX_LINES = 25;

/** The compiler's warnings, and since 1.15 its errors, which earlier versions raise as a CompileError. */
export const elixirDiagnostic: Format = {
  language: "elixir",
  opening: HEADING,
  wording: ELIXIR_WORDING,
  read({ lines, at, groups: { level, message = "" } }) {
    const isLast = (line: string): boolean => PLACE.test(line) || HEADING.test(line) || /^\S/.test(line);
    const last = findLine(lines, at + 1, isLast, at + MAX_LINES);
    const place = PLACE.exec(lines[last] ?? "")?.groups;
    if (!place) return undefined;
    const isError = level === "error";
    const thrown = { type: isError ? "CompileError" : undefined, message, frames: [toFrame(place)] };
    return { findings: [{ kind: isError ? "error" : "warning", chain: [thrown] }], end: last + 1 };
  },
};
