import { findLine, type Groups, matchLines, skipBlanks } from "../../lines.ts";
import { type Frame, isOwn, toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";

const OLD_PLACE = /(?:^|: )file (?<file>.+\.swift), line (?<line>\d+)$/;
const LIBRARY =
  /^(?:Swift|_Concurrency|Foundation\w*|Dispatch|SwiftUI\w*)\/\w+\.swift$|\/checkouts\/|\/stdlib\/public\/|<compiler-generated>/;
const CRASHED_THREAD = /^Thread \d+ (?:".*" )?[cC]rashed:/;
const NUMBERED = /^\s*\d+ /;
const FRAME =
  /^\s*\d+ +(?:\[\w+\] +)*(?:0x[\da-f]+ )?(?<call>\S.*?) at (?<file>\S.*?):(?<line>\d+)(?::(?<column>\d+))?$/;
const FUNCTION = /(?<name>\w+)(?:<[^<>]*>)?\(|(?<property>\w+)\.(?:getter|setter)/;
/** The runtime's own short trace and a note of the platform may come before the crashed thread. */
const MAX_PREAMBLE = 50;

export const swiftFatalError: Format = {
  keyword: /Fatal error|ion failed/,
  opening:
    /^(?:(?<file>[^:]+\.swift):(?<line>\d+): |Thread \d+: |(?=[^:]+: (?:.*: )?file .*\.swift, line \d+$))(?<type>Fatal error|Precondition failed|Assertion failed)(?:: (?<text>.*))?$/,
  read({ lines, at, groups: { type, text = "", ...place } }) {
    const site = toSwiftFrame(OLD_PLACE.exec(text)?.groups ?? place);
    const backtrace = readBacktrace(lines, at);
    // Not every run has a backtrace, so it is used only when the message points into a library.
    const frames = isOwn(site) ? [site] : [site, ...backtrace.frames];
    const message = text.replace(OLD_PLACE, "");
    return toReading("error", { type, message, frames }, backtrace.end);
  },
};

/** A trap or a signal that came with no message. */
export const swiftCrash: Format = {
  opening: /^(?:\*\*\*|💣) (?:Program crashed|Swift runtime failure): (?<message>.+?)(?: at 0x[\da-f]+)?(?: \*\*\*)?$/,
  wording: [
    { name: "a trap's signal, which differs by processor", pattern: /System trap/g, becomes: "Illegal instruction" },
  ],
  read({ lines, at, groups: { message = "" } }) {
    const { frames, end } = readBacktrace(lines, at);
    return toReading("error", { message, frames }, end);
  },
};

function readBacktrace(lines: readonly string[], at: number): { frames: Frame[]; end: number } {
  const thread = findLine(lines, at, CRASHED_THREAD, at + MAX_PREAMBLE);
  if (!CRASHED_THREAD.test(lines[thread] ?? "")) return { frames: [], end: at + 1 };
  const start = skipBlanks(lines, thread + 1);
  const end = findLine(lines, start, (line) => line !== "" && !NUMBERED.test(line) && !line.startsWith("  "));
  const frames = matchLines(lines.slice(start, end), FRAME);
  return { frames: frames.map(toSwiftFrame), end };
}

function toSwiftFrame({ call = "", ...place }: Groups): Frame {
  const { name, property } = FUNCTION.exec(call)?.groups ?? {};
  return toFrame({ ...place, name: name ?? property }, LIBRARY.test(place.file ?? ""));
}
