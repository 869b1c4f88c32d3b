import { findLine } from "../../lines.ts";
import { type FrameText, toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { findMessageEnd, type Link, readChain, toException } from "./traceback.ts";

const HEADING = /^(?<type>[\w.]+) +Traceback \(most recent call last\)$/;
const CELL =
  /^(?:Cell In ?\[\d*\], line \d+|Input In \[\d+\]|<ipython-input-[\w-]+>|\S*ipykernel_\d+\S+)(?:,? in (?<name>[\w.]+))?/;
const FILE = /^(?:File (?<file>.+?):(?<line>\d+)(?:, in |$)|(?<olderFile>\S.*\.py) in )(?<name>[\w.]+)?/;
const CURRENT = /^-*> *(?<line>\d+) (?<statement>.*)/;
const MAX_LINES = 1000;

/** IPython and Jupyter. */
export const ipython: Format = {
  opening: HEADING,
  read({ lines, at }) {
    const { chain, end } = readChain(lines, at, HEADING, readLink);
    return toReading("error", chain, end);
  },
};

function readLink(lines: readonly string[], at: number): Link {
  const type = HEADING.exec(lines[at] ?? "")?.groups?.type;
  const isLast = (line: string): boolean => line === type || line.startsWith(`${type}:`) || HEADING.test(line);
  const last = findLine(lines, at + 1, isLast, at + MAX_LINES);
  const isWhole = lines[last]?.split(":")[0] === type;
  const end = isWhole ? findMessageEnd(lines, last) : last;
  const frames = parseEntries(lines.slice(at + 1, last)).map((text) => toFrame(text));
  return { thrown: toException(isWhole ? lines.slice(last, end) : [type ?? ""], frames), end };
}

function parseEntries(lines: readonly string[]): FrameText[] {
  const entries: FrameText[] = [];
  let isCell = false;
  for (const line of lines) {
    const cell = CELL.exec(line);
    const place = FILE.exec(line)?.groups;
    const current = CURRENT.exec(line)?.groups;
    const entry = entries.at(-1);
    // A cell is the user's own code, but its number changes with each run and no file holds its lines.
    if (cell) entries.push({ file: "notebook", name: cell.groups?.name });
    else if (place) entries.push({ ...place, file: place.file ?? place.olderFile });
    else if (entry && current) Object.assign(entry, current, isCell && { line: undefined });
    if (cell || place) isCell = cell !== null;
  }
  return entries;
}
