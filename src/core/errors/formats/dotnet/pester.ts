import { findLine } from "../../log/lines.ts";
import type { Format } from "../format.ts";
import { POWERSHELL_WORDING, toScriptFrame } from "./powershell.ts";

const MAX_MESSAGE_LINES = 30;

const VERDICT = /^\s*\[[-+!?]\] /;
const FRAME = /^\s*at (?:line: (?<early>\d+) in |(?<name>.+), )(?<file>[^,]+\.ps[md]?1)(?::(?: line )?(?<line>\d+))?$/;
const FUNCTION_NAME = /^[\w-]+/;
const TYPED = /^(?:(?<type>\w+Exception): )?(?<message>.*)/s;

export const pester: Format = {
  language: "powershell",
  opening: /^\s*\[-\] (?<testName>\S.{0,300}?) [\d.]+m?s(?: \([\d.]+m?s\|[\d.]+m?s\))?$/,
  wording: POWERSHELL_WORDING,
  read({ lines, at, groups: { testName } }) {
    const stack = findLine(lines, at + 1, (line) => FRAME.test(line) || VERDICT.test(line), at + MAX_MESSAGE_LINES);
    const end = findLine(lines, stack, (line) => !FRAME.test(line));
    if (end === stack) return undefined;
    const frames = lines.slice(stack, end).map((text) => {
      const { early, line = early, file, name = "" } = FRAME.exec(text)?.groups ?? {};
      // An assertion's frame shows its code where others show a function.
      return toScriptFrame({ file, line, name: name.includes(" ") ? undefined : FUNCTION_NAME.exec(name)?.[0] });
    });
    const said = lines.slice(at + 1, stack).map((line) => line.trim());
    const { type, message = "" } = TYPED.exec(said.join("\n"))?.groups ?? {};
    return { findings: [{ kind: "test", testName, chain: [{ type, message, frames }] }], end };
  },
};
