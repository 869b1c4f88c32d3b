import { type Cursor, type Format, toReading } from "../format.ts";
import { CALL, isFrame } from "./frames.ts";
import { LEVEL, stripLevel } from "./tags.ts";
import { CLASS_NAME, findStackEnd, MAX_MESSAGE_LINES, parseTrace } from "./trace.ts";
import { THROWABLE_WORDING } from "./wording.ts";

const INTRODUCTION = /^\s*(?:Exception in thread ".*?" |Caused by: )/;
const ANY_CLASS = new RegExp(String.raw`^\s*${CLASS_NAME}(?::|$)`);
const THROWABLE_CLASS = new RegExp(
  String.raw`(?<![\w$.])${CLASS_NAME}(?<=Exception|Error|Throwable|Failure|Exception\$\w{1,40})(?::|$)`,
);

/** `printStackTrace`, whether the JVM or a logger called it. Opens on a frame, since a throwable can have any name. */
export const jvmStackTrace: Format = {
  opening: new RegExp(String.raw`^${LEVEL}\s*at ${CALL}`),
  wording: THROWABLE_WORDING,
  read(cursor) {
    const { lines, at } = cursor;
    const header = findHeader(cursor);
    if (!header) return undefined;
    const end = Math.max(findStackEnd(lines, at), at + 1);
    const chain = parseTrace([header.text, ...lines.slice(header.at + 1, end)]);
    return toReading("error", chain, end);
  },
};

/** The nearest line above that starts a throwable, less a logger's words before it. */
function findHeader({ lines, at, floor }: Cursor): { at: number; text: string } | undefined {
  let mention: { at: number; text: string } | undefined;
  for (let above = at - 1; above >= Math.max(floor, at - MAX_MESSAGE_LINES); above--) {
    const line = stripLevel(lines[above]);
    if (isFrame(line)) break;
    const text = line.replace(INTRODUCTION, "").trim();
    const start = text.search(THROWABLE_CLASS);
    if (INTRODUCTION.test(line) || start === 0 || (above === at - 1 && ANY_CLASS.test(text)))
      return { at: above, text };
    if (start > 0) mention ??= { at: above, text: text.slice(start) };
    if (start > 0 && above === at - 1) break;
  }
  const previous = at > floor ? stripLevel(lines[at - 1]) : "";
  return mention ?? (previous && !isFrame(previous) ? { at: at - 1, text: previous } : undefined);
}
