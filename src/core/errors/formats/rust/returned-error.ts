import { findLine, skipBlanks } from "../../lines.ts";
import type { Thrown } from "../../thrown.ts";
import { type Chain, type Format, toReading } from "../format.ts";
import { readBacktrace, toRustFrame } from "./panic.ts";

export const RETURNED = /^\s*Error: (?<text>.+)/;
const NUMBERED = /^\s+\d+: /;
const EYRE_PLACE = /^\s+(?<file>.+\.rs):(?<line>\d+)(?::(?<column>\d+))?$/;
const RUST_WORDING = /^[A-Z]\w+(?:\([A-Z]\w+)? \{ \w+: |\(os error \d+\)$/;

/** An `Err` returned from `main`, with the causes that anyhow and eyre list under it. */
export const returnedError: Format = {
  opening: RETURNED,
  read({ lines, at, groups: { text = "" } }) {
    const { chain, end } = readReturned(lines, at);
    const isRust = end > at + 1 || (RUST_WORDING.test(text) && !/^\s+at /.test(lines[end] ?? ""));
    return isRust ? toReading("error", chain, end) : undefined;
  },
};

export function readReturned(lines: readonly string[], at: number): { chain: Chain; end: number } {
  const causes: Thrown[] = [];
  const error: Thrown = { ...toLink(RETURNED.exec(lines[at] ?? "")?.groups?.text ?? ""), type: "Error" };
  let end = at + 1;
  if (lines[end] === "" && lines[end + 1]?.trim() === "Caused by:") {
    const start = end + 2;
    end = findLine(lines, start, (line) => !line.startsWith(" "));
    const listed = lines.slice(start, end).filter((line, index) => index === 0 || NUMBERED.test(line));
    causes.push(...listed.map((line) => toLink(line.replace(NUMBERED, "").trim())));
  }
  const place = lines[end + 1] === "Location:" ? EYRE_PLACE.exec(lines[end + 2] ?? "")?.groups : undefined;
  if (place) {
    error.frames = [toRustFrame(place)];
    end += 3;
  }
  const backtrace = readBacktrace(lines, skipBlanks(lines, end));
  error.frames.push(...backtrace.frames);
  return { chain: [error, ...causes], end: backtrace.frames.length > 0 ? backtrace.end : end };
}

export function toLink(message: string): Thrown {
  return { type: undefined, message, frames: [] };
}
