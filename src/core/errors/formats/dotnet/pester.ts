import { findLine, joinTrimmed, matchLines, skipLines } from "../../lines.ts";
import { type Format, toReading } from "../format.ts";
import { toScriptFrame } from "./powershell.ts";

const MAX_MESSAGE_LINES = 30;

const VERDICT = /^\s*\[[-+!?]\] /;
const FRAME = /^\s*at (?:line: (?<early>\d+) in |(?<name>.+), )(?<file>[^,]+\.ps[md]?1)(?::(?: line )?(?<line>\d+))?$/;
const FUNCTION_NAME = /^[\w-]+/;
const TYPED = /^(?:(?<type>\w+Exception): )?(?<message>.*)/s;

export const pester: Format = {
  opening: /^\s*\[-\] (?<testName>\S.{0,300}?) [\d.]+m?s(?: \([\d.]+m?s\|[\d.]+m?s\))?$/,
  read({ lines, at, groups: { testName } }) {
    const stack = findLine(lines, at + 1, [FRAME, VERDICT], at + MAX_MESSAGE_LINES);
    const end = skipLines(lines, stack, FRAME);
    if (end === stack) return undefined;
    const frames = matchLines(lines.slice(stack, end), FRAME).map(({ early, line = early, file, name = "" }) => {
      // An assertion's frame shows its code where others show a function.
      return toScriptFrame({ file, line, name: name.includes(" ") ? undefined : FUNCTION_NAME.exec(name)?.[0] });
    });
    const { type, message = "" } = TYPED.exec(joinTrimmed(lines.slice(at + 1, stack), "\n"))?.groups ?? {};
    return toReading("test", { type, message, frames }, end, { testName });
  },
};
