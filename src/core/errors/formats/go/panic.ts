import { findLine, skipBlanks, takeUntil } from "../../lines.ts";
import { type Frame, isOwn, toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";

const PLACE = /^\s+(?<file>\S.*?\.(?:go|s|c)):(?<line>\d+)(?: \+0x[\da-f]+)?(?: fp=.*)?$/;
const ELIDED = /^\.\.\..* frames elided\.\.\.$/;
const ARGUMENTS = /\([^()]*\)$| in goroutine \d+$/;
const GENERATED = /\[\.\.\.\]|\.(?:func|gowrap|deferwrap)?\d+\b|-range\d+|-fm$/g;

const STANDARD =
  "archive|bufio|bytes|compress|container|context|crypto|database|encoding|errors|flag|fmt|go|hash|html|image|internal|io|iter|log|maps|math|mime|net|os|path|reflect|regexp|runtime|slices|sort|strconv|strings|sync|syscall|testing|text|time|unicode";
// Go can be installed anywhere, and a project may have a folder called `net`, so both must agree.
const STANDARD_FUNCTION = new RegExp(String.raw`^(?:panic$|(?:${STANDARD})(?:/|\.(?!\w+/)))`);
const STANDARD_FILE = new RegExp(String.raw`(?:^|[\\/]src[\\/])(?:${STANDARD})[\\/]`);
const MODULE_OR_GENERATED = /@v\d[^/]*\/|_testmain\.go$|^_cgo_/;

const GOROUTINE = /^\s*goroutine \d+ (?:gp=.*)?\[.*\]:$/;
const WAITING_ON = /\[(chan \w+|select)/;
const RECOVERED = / \[recovered(?:, repanicked)?\]$/;
const END_OF_MESSAGE = /^$|^\s*(?:panic: |\[signal |running tests:|goroutine \d)/;
const TEST_FUNCTION = /\.((?:Test|Fuzz|Benchmark|Example)\w*)$/;
const RUNNING_TEST = /running tests:\n\s+(\S+) \(/;
/** After a fatal error the runtime's own stack comes first. */
const MAX_PREAMBLE = 60;

/** A panic or a fatal error, whether it ended the program or net/http logged it. */
export const goPanic: Format = {
  keyword: /panic|fatal error/,
  opening: /^(?:(?<type>panic|fatal error)|(?:\S+ ){0,3}http2?: panic serving \S+): (?<text>.+)/,
  wording: [
    { name: "index", pattern: /(out of range) \[.*/g, becomes: "$1" },
    { name: "whichever access noticed", pattern: /(concurrent map) .*/g, becomes: "$1 access" },
    { name: "time limit", pattern: /(test timed out) after \S+/g, becomes: "$1" },
    { name: "unparsable input", pattern: /(strconv\.\w+: parsing) ".*"/g, becomes: "$1" },
  ],
  read({ lines, at, groups: { type = "panic", text = "" } }) {
    const first = findLine(lines, at + 1, GOROUTINE, at + MAX_PREAMBLE);
    const hasStack = GOROUTINE.test(lines[first] ?? "");
    // C compilers say "fatal error:" too.
    if (!hasStack && type !== "panic") return undefined;
    const rest = hasStack ? takeUntil(lines, at + 1, END_OF_MESSAGE) : [];
    const { frames, end } = hasStack ? readGoroutines(lines, first) : { frames: [], end: at + 1 };
    const waitingOn = text.endsWith("deadlock!") ? (WAITING_ON.exec(lines[first] ?? "")?.slice(1) ?? []) : [];
    const message = [text.replace(RECOVERED, ""), ...rest, ...waitingOn].join("\n");
    const testName = findTestName(frames) ?? RUNNING_TEST.exec(lines.slice(at, first).join("\n"))?.[1];
    return toReading(testName ? "test" : "error", { type, message, frames }, end, { testName });
  },
};

/** The first goroutine that ran the project's code: a timeout is raised on one of the runtime's. */
function readGoroutines(lines: readonly string[], at: number): { frames: Frame[]; end: number } {
  const stacks: Frame[][] = [];
  let end = at;
  for (let next = at; GOROUTINE.test(lines[next] ?? ""); next = skipBlanks(lines, end)) {
    const stack = readStack(lines, next + 1);
    // Frames above the last call to panic are the deferred functions that handled it.
    stacks.push(stack.frames.slice(stack.frames.findLastIndex((frame) => frame.function === "panic") + 1));
    end = stack.end;
  }
  return { frames: stacks.find((frames) => frames.some(isOwn)) ?? stacks[0] ?? [], end };
}

export function findTestName(frames: readonly Frame[]): string | undefined {
  const tests = frames.filter(({ file }) => file.endsWith("_test.go"));
  return tests.map((frame) => TEST_FUNCTION.exec(frame.function ?? "")?.[1]).findLast(Boolean);
}

/** The frames from line `at` on, each a call with its place under it. */
export function readStack(lines: readonly string[], at: number): { frames: Frame[]; end: number } {
  const frames: Frame[] = [];
  for (let end = at; ; end += 2) {
    if (ELIDED.test(lines[end] ?? "")) end++;
    const place = PLACE.exec(lines[end + 1] ?? "")?.groups;
    if (!place?.file) return { frames, end };
    const call = lines[end]?.trim() ?? "";
    const name = call
      .replace(/^created by /, "")
      .replace(ARGUMENTS, "")
      .replace(GENERATED, "");
    const isStandard = STANDARD_FUNCTION.test(name) && STANDARD_FILE.test(place.file);
    frames.push(toFrame({ ...place, name }, isStandard || MODULE_OR_GENERATED.test(place.file)));
  }
}
