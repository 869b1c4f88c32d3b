import { isCode, toFrame } from "../../frame.ts";
import { dedent, findLine, skipLines } from "../../lines.ts";
import type { Frame, Thrown } from "../../recognition.ts";
import { WEAKNESSES } from "../../weakness.ts";
import { type Chain, type Format, toReading } from "../format.ts";
import { withoutExplanation } from "./assertion.ts";
import { addAssertionType, CHAINED, toException } from "./exception.ts";
import { FRAME, parseFrames, readTraceback } from "./traceback.ts";

export const TITLE = /^_+ (?:ERROR at \w+ of |(?<collecting>ERROR collecting ))?(?<title>[^\s_].*|_\w.*) _+$/;
export const END_OF_REPORT = /^={3,} .* =+$|^-{3,} Captured |^!{3,} /;
/** The short style puts the place above its line of code; the long style puts it under the function's source. */
const PLACE = /^(?<file>[^\s>].*?):(?<line>\d+):(?: in (?<name>\S+)| [\w.]+)?$/;
const FIXTURE_USER = /^file (?<file>.+), line (?<line>\d+)$/;
const DEFINITION = /^>?\s+(?:async )?def (?<name>\w+)/;
export const RAISED = /^E(?: {3}|$)/;

export const pytest: Format = {
  opening: TITLE,
  read({ lines, at, groups: { title, collecting } }) {
    const end = findLine(lines, at + 1, [TITLE, END_OF_REPORT]);
    const report = lines.slice(at + 1, end);
    const testName = collecting ? undefined : title;
    const chain = parseReport(report);
    if (chain) return toReading("test", chain, end, { testName });
    // `head` has cut the report off above its message.
    if (end < lines.length || !report.some((line) => DEFINITION.test(line))) return undefined;
    return toReading("test", parseLink(report), end, { testName, weakness: WEAKNESSES.abbreviated });
  },
};

/** A `conftest.py` that does not import stops the run before there is any test to report on. */
export const pytestConftest: Format = {
  opening: /^ImportError while loading conftest /,
  read({ lines, at }) {
    const raised = findLine(
      lines,
      at + 1,
      (line) => RAISED.test(line) || line === "" || line.startsWith("ImportError"),
    );
    const end = skipLines(lines, raised, RAISED);
    const chain = parseReport(lines.slice(at + 1, end));
    return chain && toReading("test", chain, end);
  },
};

export function parseReport(lines: readonly string[]): Chain | undefined {
  if (!lines.some((line) => RAISED.test(line))) {
    const native = lines.findIndex((line) => FRAME.test(line));
    if (native < 0) return undefined;
    const [error, ...causes] = readTraceback(lines, native).chain;
    return [withoutExplanation(error), ...causes.map(withoutExplanation)];
  }
  const links: string[][] = [[]];
  for (const line of lines) {
    if (CHAINED.test(line)) links.push([]);
    else links.at(-1)?.push(line);
  }
  // An exception that `assertRaises` caught has lost its traceback, and is only named.
  const [error = [], ...causes] = links.filter((link) => link.some((line) => RAISED.test(line))).reverse();
  return [parseLink(error), ...causes.map(parseLink)];
}

function parseLink(lines: readonly string[]): Thrown {
  const raised = dedent(lines.filter((line) => RAISED.test(line)).map((line) => line.slice(1)));
  // A syntax error quotes its place first, as Python does.
  const start = findLine(raised, 0, /^\S/);
  const frames = [...parseEntries(lines), ...parseFrames(raised.slice(0, start))];
  const [first = "", ...rest] = raised.slice(start);
  return withoutExplanation(toException([addAssertionType(first), ...rest], frames));
}

function parseEntries(lines: readonly string[]): Frame[] {
  const frames: Frame[] = [];
  let name: string | undefined;
  let statement: string | undefined;
  let previous: string | undefined;
  for (const [at, line] of lines.entries()) {
    name ??= DEFINITION.exec(line)?.groups?.name;
    if (line.startsWith(">")) statement ??= line.slice(1);
    if (statement === undefined && line.startsWith("    ") && isCode(line)) previous = line.trim();
    const place = RAISED.test(line) ? undefined : (PLACE.exec(line) ?? FIXTURE_USER.exec(line))?.groups;
    if (!place) continue;
    frames.push(
      place.name
        ? toFrame({ ...place, statement: lines[at + 1] })
        : { ...toFrame({ ...place, name, statement }), previous: name && previous },
    );
    name = statement = previous = undefined;
  }
  return frames;
}
