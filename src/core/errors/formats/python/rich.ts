import { findLine } from "../../lines.ts";
import { type Frame, toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { findMessageEnd, type Link, readChain, toException } from "./traceback.ts";

const TOP = /^[╭┌]─+ Traceback \(most recent call last\) ─+[╮┐]$/;
const PLACE = /^(?<file>.+):(?<line>\d+) ?in ?(?<name>\S+)$/;
const CURRENT = /^[❱>] +\d+ [│ ]*(?<statement>.*)/;
const NOT_A_PLACE = /^(?:$|[\d❱>╭│╰])/;
const MAX_PLACE_LENGTH = 400;

/** Rich's boxed tracebacks, which Typer and structlog print too. */
export const rich: Format = {
  opening: TOP,
  read({ lines, at }) {
    const { chain, end } = readChain(lines, at, TOP, readLink);
    return toReading("error", chain, end);
  },
};

function readLink(lines: readonly string[], at: number): Link {
  const bottom = findLine(lines, at + 1, (line) => !line.startsWith("│"));
  const rows = lines.slice(at + 1, bottom).map((line) => line.slice(1, -1).trim());
  const end = findMessageEnd(lines, bottom + 1);
  return { thrown: toException(lines.slice(bottom + 1, end), parseRows(rows)), end };
}

function parseRows(rows: readonly string[]): Frame[] {
  const frames: Frame[] = [];
  // A long path is folded to the width of the box.
  let folded = "";
  for (const row of rows) {
    const frame = frames.at(-1);
    if (frame) frame.statement ??= CURRENT.exec(row)?.groups?.statement;
    folded = row === "" || (folded === "" && NOT_A_PLACE.test(row)) ? "" : (folded + row).slice(-MAX_PLACE_LENGTH);
    const place = PLACE.exec(folded)?.groups;
    if (!place) continue;
    frames.push(toFrame(place));
    folded = "";
  }
  return frames;
}
