import { skipLines } from "../../lines.ts";
import { type Cursor, type Format, toReading } from "../format.ts";
import { DART_WORDING, isStackLine, parseFrames, toDartError, VM_FRAME } from "./thrown.ts";

const MAX_MESSAGE_LINES = 20;
/** On a line of its own from the VM, and after the engine's log tag from Flutter. */
const UNHANDLED = /^(?:\[.*\] )?Unhandled [Ee]xception:/;

export const dartVm: Format = {
  opening: VM_FRAME,
  wording: DART_WORDING,
  read(cursor) {
    const { lines, at } = cursor;
    const end = skipLines(lines, at + 1, isStackLine);
    const text = lines.slice(findMessageStart(cursor), at).join("\n").replace(UNHANDLED, "");
    return toReading("error", toDartError(text, parseFrames(lines.slice(at, end))), end);
  },
};

function findMessageStart({ lines, at, floor }: Cursor): number {
  const limit = Math.max(floor, at - MAX_MESSAGE_LINES);
  const above = lines.slice(limit, at);
  const heading = above.findLastIndex((line) => UNHANDLED.test(line));
  return limit + Math.max(0, heading >= 0 ? heading : above.findLastIndex(Boolean));
}
