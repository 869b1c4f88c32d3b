import type { Thrown } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { CLASS, findBacktraceEnd, PLACE, toException } from "./exception.ts";

const HEADING = new RegExp(`^(?<frame>${PLACE}): (?<text>.*)`);
const TYPE_LAST = new RegExp(String.raw`^(?<message>.*?) ?\((?<type>${CLASS})\)$`);

/** An uncaught exception, followed by each of its causes in the same form. */
export const rubyUncaught: Format = {
  keyword: /:in /,
  opening: HEADING,
  read({ lines, at, groups: { text = "" } }) {
    // A guess at where a syntax error is. The error itself follows.
    if (text.startsWith("--> ")) return { findings: [], end: at + 1 };
    const first = readLink(lines, at);
    const causes: Thrown[] = [];
    let { end } = first;
    while (HEADING.test(lines[end] ?? "")) {
      const cause = readLink(lines, end);
      // A thread prints its exception, and the thread that joins it then prints the same one.
      if (cause.thrown.message !== first.thrown.message) causes.push(cause.thrown);
      end = cause.end;
    }
    return toReading("error", [first.thrown, ...causes], end);
  },
};

function readLink(lines: readonly string[], at: number): { thrown: Thrown; end: number } {
  const { frame = "", text = "" } = HEADING.exec(lines[at] ?? "")?.groups ?? {};
  const { type, message = text } = TYPE_LAST.exec(text)?.groups ?? {};
  const end = findBacktraceEnd(lines, at, HEADING) ?? at + 1;
  return { thrown: toException(type, [message, frame, ...lines.slice(at + 1, end)]), end };
}
