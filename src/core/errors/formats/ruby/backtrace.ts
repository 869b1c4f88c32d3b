import { findLine } from "../../log/lines.ts";
import { isFrame } from "./exception.ts";

const MAX_MESSAGE_LINES = 12;
const ELISION = /^\s+\.\.\. \d+ levels\.\.\.$/;

/** Where the backtrace under the message at `at` ends, if one comes before the next report does. */
export function endOfBacktrace(lines: readonly string[], at: number, opening: RegExp): number | undefined {
  const first = findLine(lines, at + 1, (line) => isFrame(line) || opening.test(line), at + MAX_MESSAGE_LINES);
  if (!isFrame(lines[first])) return undefined;
  return findLine(lines, first, (line) => !isFrame(line) && !ELISION.test(line));
}
