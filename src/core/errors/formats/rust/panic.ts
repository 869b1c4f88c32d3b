import { findLine, type Groups, matchLines, skipBlanks, skipLines } from "../../lines.ts";
import { type Frame, type Thrown, toFrame } from "../../thrown.ts";
import { type Format, toReading, type Wording } from "../format.ts";

const BACKTRACE_HEADING = /^\s*[sS]tack backtrace:$/;
const BACKTRACE_CALL = /^\s*\d+: +\S/;
const BACKTRACE_PLACE = /^\s+at (?<file>.+?):(?<line>\d+)(?::(?<column>\d+))?$/;
const TOOLCHAIN_FILE =
  /^(?:\/rust(?:c|\/deps)|library\/(?:std|core|alloc|test)|src\/lib(?:std|core|alloc))[\\/]|[\\/](?:registry[\\/]src|git[\\/]checkouts|rustlib)[\\/]|^\.{1,2}\/.*\.[chS]$/;

export const PANIC =
  /^\s*(?:test \S+ \.\.\. )?thread '(?<thread>[^']*)' (?:\(\d+\) )?(?:panicked at (?<rest>.+)|has overflowed its stack)/;
const PLACE = /^(?<file>.+):(?<line>\d+):(?<column>\d+):$/;
/** Before Rust 1.73 the message came first, in quotes. */
const OLD_ENDING = /', (?<file>[^']+):(?<line>\d+):(?<column>\d+)$/;
const END_OF_MESSAGE = /^$|^\s*(?:note: |stack backtrace:|thread '|test \S+ \.\.\. |FAILED$|error: |g?make\S*: )/;
const MODULE_OF_FILE = /(?:^|\/)(?:lib|main|(?<module>\w+)(?:\/mod)?)\.rs$/;
const RUNTIME_CHECK = /^(?:attempt to |index out of bounds|range \w+ index|byte index)/;
const MAX_MESSAGE_LINES = 40;
const MAX_TEST_DISTANCE = 60;

export const PANIC_WORDING: Wording = [
  { name: "older assertion", pattern: /assertion failed: `\((left \S+ right)\)`/g, becomes: "assertion `$1` failed" },
  { name: "older operands", pattern: /^(left|right): `(.*)`,?$/g, becomes: "$1: $2" },
  {
    name: "errno, which differs by system",
    pattern: /Os \{ code: \d+, (kind: \w+), message: "[^"]*" \}/g,
    becomes: "Os { $1 }",
  },
  { name: "errno after its text", pattern: / \(os error \d+\)/g, becomes: "" },
  { name: "sliced text", pattern: /(is not a char boundary|is out of bounds of)\b.*/g, becomes: "$1" },
];

export const rustPanic: Format = {
  opening: PANIC,
  signsColumn: true,
  read({ lines, at, groups: { thread = "" } }) {
    const { thrown, end } = readPanic(lines, at);
    const testName = isTest(thread, lines, at) ? thread : undefined;
    const failure = testName ? attributeToTest(thrown, testName) : thrown;
    return toReading(testName ? "test" : "error", failure, end, { testName });
  },
};

/** With `--nocapture` a test's panic has no heading, but its thread has the test's name. */
function isTest(thread: string, lines: readonly string[], at: number): boolean {
  const near = lines.slice(Math.max(0, at - MAX_TEST_DISTANCE), at + MAX_TEST_DISTANCE);
  return thread.includes("::") || near.some((line) => line.startsWith(`test ${thread} ... `));
}

/**
 * Unit tests share a file with the code they test, so the file cannot say which of the two panicked.
 * An assertion is taken to be the test's, and so is a deliberate panic in the test's own module.
 */
export function attributeToTest(panic: Thrown, testName: string): Thrown {
  const [site, ...callers] = panic.frames;
  const module = testName
    .split("::")
    .slice(0, -1)
    .findLast((name) => !/^tests?$/.test(name));
  const moduleOfFile = MODULE_OF_FILE.exec(site?.file ?? "")?.groups?.module;
  const isDeliberate = module === moduleOfFile && !RUNTIME_CHECK.test(panic.message);
  const isInTestCode = site && (panic.message.startsWith("assertion") || isDeliberate);
  return isInTestCode ? { ...panic, frames: [{ ...site, function: testName }, ...callers] } : panic;
}

export function readPanic(lines: readonly string[], at: number): { thrown: Thrown; end: number } {
  const rest = PANIC.exec(lines[at] ?? "")?.groups?.rest;
  if (!rest) return { thrown: { type: "panic", message: "stack overflow", frames: [] }, end: at + 1 };
  const { message, place, end } = rest.startsWith("'") ? readOldMessage(rest, lines, at) : readMessage(rest, lines, at);
  const site = toRustFrame(place ?? {});
  const backtrace = readBacktrace(lines, skipBlanks(lines, end));
  return { thrown: { type: "panic", message, frames: [site, ...backtrace.frames] }, end: backtrace.end };
}

interface Message {
  message: string;
  place: Groups | undefined;
  end: number;
}

function readMessage(rest: string, lines: readonly string[], at: number): Message {
  const limit = at + MAX_MESSAGE_LINES;
  const stop = findLine(lines, at + 2, END_OF_MESSAGE, limit);
  // Only a thread's first panic ends with a note. Without one, what is not indented is some other output.
  const isClosed = /^\s*(?:note: |stack backtrace:)/.test(lines[stop] ?? "");
  const end = isClosed ? stop : findLine(lines, at + 2, (line) => !line.startsWith(" "), stop);
  const message = lines.slice(at + 1, end).join("\n");
  return { message: message.trim(), place: PLACE.exec(rest)?.groups, end };
}

function readOldMessage(rest: string, lines: readonly string[], at: number): Message {
  const last = findLine(lines, at, OLD_ENDING, at + MAX_MESSAGE_LINES);
  const place = OLD_ENDING.exec(lines[last] ?? "")?.groups;
  const end = place ? last + 1 : at + 1;
  const text = [rest.slice(1), ...lines.slice(at + 1, end)].join("\n").replace(OLD_ENDING, "");
  // An assertion's own message has since moved from its last line to its first.
  const message = text.replace(/^(assertion failed: `\(.*\)`)(\n.*\n *right: `.*`)(: .*)$/, "$1$3$2");
  return { message, place, end };
}

export function toRustFrame(place: Groups): Frame {
  return toFrame(place, TOOLCHAIN_FILE.test(place.file ?? ""));
}

/** The backtrace at line `at`, if there is one. It depends on RUST_BACKTRACE. */
export function readBacktrace(lines: readonly string[], at: number): { frames: Frame[]; end: number } {
  if (!BACKTRACE_HEADING.test(lines[at] ?? "")) return { frames: [], end: at };
  const end = skipLines(lines, at + 1, [BACKTRACE_CALL, BACKTRACE_PLACE]);
  const places = matchLines(lines.slice(at + 1, end), BACKTRACE_PLACE);
  return { frames: places.map((place) => ({ ...toRustFrame(place), isOptional: true })), end };
}
