import { type Groups, joinTrimmed, skipLines } from "../../lines.ts";
import type { Frame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { toNativeFrame } from "./frames.ts";

const GDB_FRAME = /^(?:#(?<depth>\d+) +)?(?:0x[\da-f]+ in )?(?<name>\S.*?) \((?:\w+(?:@entry)?=|\.{0,3}\))/;
const GDB_PLACE = /^ at (?<file>.+):(?<line>\d+)$/;
const LLDB_FRAME =
  /^[\s*]*frame #(?<depth>\d+): (?:0x[\da-f]+ )?[^`]*`(?<name>.+?)(?: at (?<file>[^\s:]+):(?<line>\d+)(?::(?<column>\d+))?(?: \[\w+\])*)?$/;
const NUMBERED = /^#\d+ |^[\s*]*frame #\d+: /;
/** Between two frames come lines of source, local variables and the prompt. */
const MAX_GAP = 40;

/** A program that a signal stopped under gdb or lldb, and the backtrace if one was asked for. */
export const debuggerStop: Format = {
  opening:
    /^(?:(?:Program|Thread [\d.]+(?: "[^"]*")?) (?:received|terminated with) signal (?<signal>SIG\w+), (?<meaning>[^.]+)|\* thread #\d+.* stop reason = (?:signal )?(?<stop>SIG\w+|EXC_BAD\w+)|#0 {2}(?:0x[\da-f]+ in |[\w:~]+ \())/,
  read({ lines, at, groups: { signal, stop, meaning = "" } }) {
    const type = signal ?? stop;
    let frames: Frame[] = [];
    let end = at + 1;
    for (let next = at; next < Math.min(lines.length, end + MAX_GAP); next++) {
      const line = lines[next] ?? "";
      if (!NUMBERED.test(line)) continue;
      const groups = LLDB_FRAME.exec(line)?.groups ?? parseGdbFrame(joinWrappedFrame(lines, next));
      // The stop is shown as a frame 0 before the backtrace. A later frame 0 starts another thread's.
      if (groups?.depth === "0" && frames.length > 1) break;
      if (groups?.depth === "0") frames = [];
      if (groups) frames.push(toNativeFrame(groups));
      end = next + 1;
    }
    if (frames.length === 0) frames = readStopFrame(lines, at);
    const message = meaning || (type ? "stopped the program" : "backtrace");
    // A backtrace with no signal is only a symptom of an earlier error.
    return toReading(type ? "error" : "symptom", { type, message, frames }, end);
  },
};

/** gdb breaks a long frame at the terminal's width, and indents the rest by four. */
function joinWrappedFrame(lines: readonly string[], at: number): string {
  const end = skipLines(lines, at + 1, /^ {4}\S/, at + 4);
  return joinTrimmed(lines.slice(at, end), " ");
}

function parseGdbFrame(line: string): Groups | undefined {
  const call = GDB_FRAME.exec(line)?.groups;
  return call && { ...call, ...GDB_PLACE.exec(line.slice(line.lastIndexOf(") at ") + 1))?.groups };
}

function readStopFrame(lines: readonly string[], at: number): Frame[] {
  const below = lines.slice(at + 1, at + 3);
  const place = below.map(parseGdbFrame).find(Boolean);
  return place ? [toNativeFrame(place)] : [];
}
