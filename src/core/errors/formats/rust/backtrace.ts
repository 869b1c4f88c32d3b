import { toFrame } from "../../frame.ts";
import { type Groups, matchLines, skipLines } from "../../lines.ts";
import type { Frame } from "../../recognition.ts";

const HEADING = /^\s*[sS]tack backtrace:$/;
const CALL = /^\s*\d+: +\S/;
const PLACE = /^\s+at (?<file>.+?):(?<line>\d+)(?::(?<column>\d+))?$/;
const TOOLCHAIN_FILE =
  /^(?:\/rust(?:c|\/deps)|library\/(?:std|core|alloc|test)|src\/lib(?:std|core|alloc))[\\/]|[\\/](?:registry[\\/]src|git[\\/]checkouts|rustlib)[\\/]|^\.{1,2}\/.*\.[chS]$/;

export function toRustFrame(place: Groups): Frame {
  return toFrame(place, TOOLCHAIN_FILE.test(place.file ?? ""));
}

/** The backtrace at line `at`, if there is one. It depends on RUST_BACKTRACE. */
export function readBacktrace(lines: readonly string[], at: number): { frames: Frame[]; end: number } {
  if (!HEADING.test(lines[at] ?? "")) return { frames: [], end: at };
  const end = skipLines(lines, at + 1, [CALL, PLACE]);
  const places = matchLines(lines.slice(at + 1, end), PLACE);
  return { frames: places.map((place) => ({ ...toRustFrame(place), isOptional: true })), end };
}
