import { findLine } from "../../log/lines.ts";
import type { Thrown } from "../../recognition.ts";
import type { Format } from "../format.ts";
import { CLASS, parseStack, STACK_ENTRY } from "./stack.ts";
import { PHP_WORDING } from "./wording.ts";

const RECORD = /^(?:\[[^\]]{1,40}\] )?[\w-]+\.(?:ERROR|CRITICAL|ALERT|EMERGENCY): (?<said>.+)/;
const FILLER = /^(?:\[stacktrace\]|Stack trace:|\[previous exception\] .*|"\}.*)?$/;
const OBJECT = "[object] (";
const EXCEPTION = new RegExp(
  String.raw`^(?<type>${CLASS})\(code: [^)]*\): (?<message>.*) at (?<file>.{1,300}?):(?<line>\d+)\)`,
  "s",
);
const MAX_MESSAGE_LINES = 10;

/** Laravel's and Symfony's logs, which hold the exception and each previous one in a record's context. */
export const monolog: Format = {
  language: "php",
  opening: RECORD,
  wording: PHP_WORDING,
  read({ lines, at, groups: { said = "" } }) {
    const isEdge = (line: string): boolean => line === "[stacktrace]" || RECORD.test(line);
    const edge = findLine(lines, at + 1, isEdge, at + MAX_MESSAGE_LINES);
    const isAfter = (line: string): boolean => !STACK_ENTRY.test(line) && !FILLER.test(line);
    const end = findLine(lines, lines[edge] === "[stacktrace]" ? edge : at + 1, isAfter);
    const record = lines
      .slice(at, end)
      .join("\n")
      .replace(/\\(["\\/])/g, "$1");
    const logged: Thrown = { type: undefined, message: said.replace(/ (?:\{"|\[\]).*/, ""), frames: [] };
    const [error = logged, ...causes] = record.split(OBJECT).slice(1).flatMap(parseException);
    return { findings: [{ kind: "error", chain: [error, ...causes] }], end };
  },
};

function parseException(text: string): Thrown[] {
  const lines = text.split("\n");
  const heading = lines.slice(
    0,
    findLine(lines, 0, (line) => STACK_ENTRY.test(line), MAX_MESSAGE_LINES),
  );
  const { type, message = "", ...site } = EXCEPTION.exec(heading.join("\n"))?.groups ?? {};
  return type ? [{ type, message, frames: parseStack(site, lines) }] : [];
}
