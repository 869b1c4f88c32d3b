import { findLine, skipLines, takeUntil } from "../../lines.ts";
import type { Thrown } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { CLASS, parseStack, STACK_ENTRY } from "./stack.ts";

const RECORD = /^(?:\[[^\]]{1,40}\] )?[\w-]+\.(?:ERROR|CRITICAL|ALERT|EMERGENCY): (?<rawMessage>.+)/;
const FILLER = /^(?:\[stacktrace\]|Stack trace:|\[previous exception\] .*|"\}.*)?$/;
const OBJECT = "[object] (";
const EXCEPTION = new RegExp(
  String.raw`^(?<type>${CLASS})\(code: [^)]*\): (?<message>.*) at (?<file>.{1,300}?):(?<line>\d+)\)`,
  "s",
);
const MAX_MESSAGE_LINES = 10;

/** Laravel's and Symfony's logs, which hold the exception and each previous one in a record's context. */
export const monolog: Format = {
  opening: RECORD,
  read({ lines, at, groups: { rawMessage = "" } }) {
    const isEdge = (line: string): boolean => line === "[stacktrace]" || RECORD.test(line);
    const edge = findLine(lines, at + 1, isEdge, at + MAX_MESSAGE_LINES);
    const end = skipLines(lines, lines[edge] === "[stacktrace]" ? edge : at + 1, [STACK_ENTRY, FILLER]);
    const record = lines
      .slice(at, end)
      .join("\n")
      .replace(/\\(["\\/])/g, "$1");
    const logged: Thrown = { type: undefined, message: rawMessage.replace(/ (?:\{"|\[\]).*/, ""), frames: [] };
    const [error = logged, ...causes] = record.split(OBJECT).slice(1).flatMap(parseException);
    return toReading("error", [error, ...causes], end);
  },
};

function parseException(text: string): Thrown[] {
  const lines = text.split("\n");
  const heading = takeUntil(lines, 0, STACK_ENTRY, MAX_MESSAGE_LINES);
  const { type, message = "", ...site } = EXCEPTION.exec(heading.join("\n"))?.groups ?? {};
  return type ? [{ type, message, frames: parseStack(site, lines) }] : [];
}
