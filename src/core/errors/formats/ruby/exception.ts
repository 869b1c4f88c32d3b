import { findLine, matchLines, skipLines } from "../../lines.ts";
import { type Frame, type Thrown, toFrame } from "../../thrown.ts";
import type { Wording } from "../format.ts";
import { parseSyntaxError } from "./syntax-error.ts";

/** Older messages are brought to the words of Ruby 3.4, which no longer show the receiver's contents. */
export const RUBY_WORDING: Wording = [
  { name: "opening quote", pattern: /`/g, becomes: "'" },
  { name: "singleton receiver", pattern: /' for (nil|true|false|main):\w+$/g, becomes: "' for $1" },
  { name: "class receiver", pattern: /' for ([\w:]+):Class$/g, becomes: "' for class $1" },
  { name: "module receiver", pattern: /' for ([\w:]+):Module$/g, becomes: "' for module $1" },
  { name: "object receiver", pattern: /' for #<(\w+(?:::\w+)*).*/g, becomes: "' for an instance of $1" },
  {
    name: "value receiver",
    pattern: /^([^']*'[^']*' for )[^a-z].*(?<!:):(\w+(?:::\w+)*)$/g,
    becomes: "$1an instance of $2",
  },
  { name: "inspected object", pattern: /#<(\w+(?:::\w+)*)(?::0x| id: )[^>]*>?/g, becomes: "#<$1>" },
  { name: "symbol key", pattern: /:(\w+) ?=> ?/g, becomes: "$1: " },
  { name: "other key", pattern: / ?=> ?/g, becomes: " => " },
  { name: "refused value", pattern: /(invalid value for \w+\(\)|can't modify frozen [\w:]+): .*/g, becomes: "$1" },
  { name: "C function", pattern: / @ \w+ - /g, becomes: " - " },
  { name: "parser's advice", pattern: /^(?:syntax error, )?(unexpected .[^,;]*?)(?: literal)?[,;] .*/g, becomes: "$1" },
  {
    name: "gem sources",
    pattern: /^(Could not find (?:gem '[^']+'|\S+)).* in (?:any of|locally|rubygems|cached).*/g,
    becomes: "$1",
  },
];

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
