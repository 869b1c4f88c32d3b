import type { Thrown } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { CLASS, findBacktraceEnd, toException } from "./exception.ts";

const LOGGER = /[EF], \[[^\]]{1,50}\] +(?:ERROR|FATAL) -- [^:]{0,40}: /.source;
/** Rails tags each line with the id of its request. */
const TAGS = /(?:\[[^\]]{1,60}\] ){0,4}/.source;
const PREFIX = new RegExp(`^(?:${LOGGER})?${TAGS}`);
const ERROR_CLASS = /(?:[A-Z]\w*::)+[A-Z]\w*|[A-Z]\w*(?:Error|Exception)/.source;

const RAILS = String.raw`(?<type>${ERROR_CLASS}) \((?<message>.*?)(?:\):?)?$`;
const BY_HAND = `(?<type>${ERROR_CLASS}): (?<message>.*)`;
const BY_LOGGER = String.raw`(?<message>.*) \((?<type>${CLASS})\)$`;
const HEADINGS = [RAILS, BY_HAND, BY_LOGGER].map((heading) => new RegExp(`^${heading}`));
const OPENING = new RegExp(`^(?:${LOGGER}|${TAGS}(?:${ERROR_CLASS})(?::| \\())`);
const MAX_LINES = 200;

/** A rescued exception, as Rails, Logger or a `rescue` clause writes it to a log. */
export const rubyLogged: Format = {
  opening: OPENING,
  read({ lines, at }) {
    // Most openings are other languages' errors, so the lines are only copied once a backtrace is in sight.
    if (findBacktraceEnd(lines, at, OPENING) === undefined) return undefined;
    const report = lines.slice(at, at + MAX_LINES).map((line) => line.replace(PREFIX, ""));
    const length = findBacktraceEnd(report, 0, OPENING) ?? 1;
    return toReading("error", parseReport(report.slice(0, length)), at + length);
  },
};

function parseReport([first = "", ...rest]: readonly string[]): Thrown {
  const { type, message = first } = HEADINGS.map((heading) => heading.exec(first)).find(Boolean)?.groups ?? {};
  return toException(type, [message, ...rest]);
}
