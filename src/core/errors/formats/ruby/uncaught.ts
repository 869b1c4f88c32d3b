import type { Thrown } from "../../recognition.ts";
import type { Format } from "../format.ts";
import { toReading } from "../reading.ts";
import { CLASS, endOfBacktrace, PLACE, toException } from "./exception.ts";

const HEADING = new RegExp(`^(?<frame>${PLACE}): (?<said>.*)`);
const TYPE_LAST = new RegExp(String.raw`^(?<message>.*?) ?\((?<type>${CLASS})\)$`);

/** What the interpreter prints as it dies: the exception, then each of its causes in the same form. */
export const rubyUncaught: Format = {
  keyword: /:in /,
  opening: HEADING,
  read({ lines, at, groups: { said = "" } }) {
    // A guess at where a syntax error is. The error itself follows.
    if (said.startsWith("--> ")) return { findings: [], end: at + 1 };
    const first = readLink(lines, at);
    const causes: Thrown[] = [];
    let { end } = first;
    while (HEADING.test(lines[end] ?? "")) {
      const cause = readLink(lines, end);
      // A thread reports its exception, and then whoever joins it dies of the same one.
      if (cause.thrown.message !== first.thrown.message) causes.push(cause.thrown);
      end = cause.end;
    }
    return toReading("error", [first.thrown, ...causes], end);
  },
};

function readLink(lines: readonly string[], at: number): { thrown: Thrown; end: number } {
  const { frame = "", said = "" } = HEADING.exec(lines[at] ?? "")?.groups ?? {};
  const { type, message = said } = TYPE_LAST.exec(said)?.groups ?? {};
  const end = endOfBacktrace(lines, at, HEADING) ?? at + 1;
  return { thrown: toException(type, [message, frame, ...lines.slice(at + 1, end)]), end };
}
