import type { Finding } from "../formats/format.ts";
import type { Frame, Thrown } from "../recognition.ts";
import { toThrown } from "../thrown.ts";
import { findErrorLine, isChatter } from "./error-line.ts";
import { findPlaces } from "./places.ts";

const CAUSE = /^\s*Caused by: (?=\S)/i;
/** An indented `label: value` under the error, such as the symbol that a compiler could not find. */
const DETAIL = /^\s+[A-Za-z]+: +\S/;
const MAX_DETAIL_DISTANCE = 4;
const LINES_BEFORE = 3;
const LINES_AFTER = 200;
const MAX_DESCRIPTION_LINES = 20;

/** The best that can be said of text in no known format, down to a bug described in prose. */
export function fallback(allLines: readonly string[]): Finding {
  const lines = allLines.filter((line) => line !== "");
  const at = findErrorLine(lines);
  if (at === undefined) return { kind: "error", chain: [describe(lines)] };

  const links: string[][] = [[]];
  for (const line of lines.slice(at, at + LINES_AFTER)) {
    if (CAUSE.test(line)) links.push([]);
    links.at(-1)?.push(line.replace(CAUSE, ""));
  }
  const [error = describe([]), ...causes] = links.filter((link) => link.length > 0).map(parseLink);
  if (error.frames.length === 0) error.frames = framesIn(lines.slice(Math.max(0, at - LINES_BEFORE), at));
  return { kind: "error", chain: [error, ...causes] };
}

function parseLink(lines: readonly string[]): Thrown {
  const [first = "", second = ""] = lines;
  const said = first.endsWith(":") ? `${first} ${second.trim()}` : first;
  const { type, message } = toThrown(withoutLeadingPlace(said));
  const details = lines.slice(1, 1 + MAX_DETAIL_DISTANCE).filter((line) => DETAIL.test(line) && !isChatter(line));
  return { type, message: [message, ...details].join("\n"), frames: framesIn(lines) };
}

/** With no line to single out, the whole text is the message. */
function describe(lines: readonly string[]): Thrown {
  const said = lines.filter((line) => !isChatter(line));
  const kept = (said.length > 0 ? said : lines).slice(0, MAX_DESCRIPTION_LINES);
  return { type: undefined, message: kept.join("\n").trim(), frames: framesIn(kept) };
}

function framesIn(lines: readonly string[]): Frame[] {
  return lines
    .filter((line) => !isChatter(line) || /^\s*at /.test(line))
    .flatMap((line) => findPlaces(line).map(({ frame }) => frame));
}

function withoutLeadingPlace(line: string): string {
  const [place] = findPlaces(line);
  if (!place || line.slice(0, place.start).trim() !== "") return line;
  return line.slice(place.end).replace(/^[):\s-]+/, "") || line;
}
