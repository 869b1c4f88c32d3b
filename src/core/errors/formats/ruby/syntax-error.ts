import { findLine, firstMatch } from "../../lines.ts";
import { type Thrown, toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";

/** The place may follow the name of the script, or the frame that required the file. */
const HEADING =
  /^\s*(?:\S.{0,400}?: )?(?<file>(?:[A-Za-z]:)?[^\s:][^:]{0,300}(?:\.(?:rb|rake|ru|erb)|file)):(?<line>\d+): (?<message>syntax error.*|.* \(SyntaxError\)$)/;
/** Since Ruby 3.4 the heading only counts the errors, and each is explained under its line of code. */
const MARKED_LINE = /^\s*> +(?<line>\d+) \|/;
const EXPLANATION = /^\s*\| +\^~* (?<message>.+)/;

export const rubySyntaxError: Format = {
  keyword: /syntax error|SyntaxError/,
  opening: HEADING,
  read({ lines, at }) {
    const end = findLine(lines, at + 1, /^[^\s>]/);
    const error = parseSyntaxError(lines.slice(at, end));
    return error && toReading("error", error, end);
  },
};

/** The backtrace is left out: it only says who loaded the file. */
export function parseSyntaxError(lines: readonly string[]): Thrown | undefined {
  const heading = firstMatch(lines, HEADING);
  if (!heading) return undefined;
  const details = { ...firstMatch(lines, MARKED_LINE), ...firstMatch(lines, EXPLANATION) };
  const { message = "", ...place } = { ...heading, ...details };
  return { type: "SyntaxError", message: message.replace(/ \(SyntaxError\)$/, ""), frames: [toFrame(place)] };
}
