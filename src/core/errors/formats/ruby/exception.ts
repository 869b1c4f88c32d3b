import { findLine, matchLines, skipLines } from "../../lines.ts";
import { type Frame, type Thrown, toFrame } from "../../thrown.ts";
import { parseSyntaxError } from "./syntax-error.ts";

export const CLASS = /[A-Z]\w*(?:::[A-Z]\w*)*/.source;
/** Ruby 3.4 opens the quote with `'` where older versions have a backtick. */
export const PLACE = /(?<file>[^\s#].{0,300}?):(?<line>\d+):in [`'](?<label>[^']+)'/.source;
const FRAME = new RegExp(String.raw`^\s*(?:# +|(?:\d+: )?from )?${PLACE}$`);
const TEMPLATE_FRAME = /^\s*(?:# +)?(?<file>\S+\.(?:erb|haml|slim|jbuilder)):(?<line>\d+)$/;

/** Rails abbreviates a gem's folder to `rack (3.0.8) `. */
const LIBRARY = /^[\w-]+ \(\d[\w.]*\) |\/lib\/ruby\/|(?:^|\/)bin\/(?:bundle|rails|rake|rspec)$|^\(\w+\)$|^-e$/;
/** A file's or a class's body, or the method that Rails compiles a template to. */
const UNNAMED = />$|__\d+_\d+$/;
const METHOD = /[^\s#.]+$/;
const TYPE_FIRST = new RegExp(`^(?<type>${CLASS}):(?: (?<message>.*)|$)`);
const MAX_MESSAGE_LINES = 12;
const ELISION = /^\s+\.\.\. \d+ levels\.\.\.$/;

export function isFrame(line: string = ""): boolean {
  return FRAME.test(line) || TEMPLATE_FRAME.test(line);
}

export function parseFrames(lines: readonly string[]): Frame[] {
  const places = matchLines(lines, FRAME, TEMPLATE_FRAME);
  return places.flatMap(({ file = "", line, label = "" }, depth) => {
    // A method written in C has its caller's location. It is skipped, since which methods are in C changes with the
    // version.
    const caller = places[depth + 1];
    if (caller?.file === file && caller.line === line) return [];
    return toFrame({ file, line, name: UNNAMED.test(label) ? undefined : METHOD.exec(label)?.[0] }, LIBRARY.test(file));
  });
}

/** From a message and the backtrace under it. Suggestions and excerpts of code, which are optional, are left out. */
export function toException(type: string | undefined, lines: readonly string[]): Thrown {
  const [first = "", second = ""] = lines.filter((line) => line.trim() && !isFrame(line)).map((line) => line.trim());
  const message = first.endsWith(":") ? `${first} ${second}`.trim() : first;
  return parseSyntaxError(lines) ?? { type, message, frames: parseFrames(lines) };
}

/** From `Type: message` and its backtrace. */
export function parseException([first = "", ...rest]: readonly string[], defaultType?: string): Thrown {
  const { type = defaultType, message = "" } = TYPE_FIRST.exec(first.trim())?.groups ?? { message: first };
  return toException(type, [message, ...rest]);
}

/** Where the backtrace under the message at `at` ends, if one comes before the next report does. */
export function findBacktraceEnd(lines: readonly string[], at: number, opening: RegExp): number | undefined {
  const first = findLine(lines, at + 1, [isFrame, opening], at + MAX_MESSAGE_LINES);
  if (!isFrame(lines[first])) return undefined;
  return skipLines(lines, first, [isFrame, ELISION]);
}
