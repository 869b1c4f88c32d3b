import { toFrame } from "../../frame.ts";
import { matchLines } from "../../lines.ts";
import type { Frame } from "../../recognition.ts";
import type { MessageRule } from "../../signature/message-rules.ts";

export const PLACE =
  /at (?<file>\(eval \d+\)|\S+|(?:[A-Za-z]:)?[\\/](?:(?! at )[^:]){1,200}?\.(?:p[lm]|t)) line (?<line>\d+)/.source;

const ANY_PLACE = new RegExp(PLACE);
const LIBRARY = /(?:^|[\\/])(?:perl5|site_perl|vendor_perl|Strawberry)[\\/]|^\/System\/|^\(eval |^-e?$/;

export const PERL_WORDING: readonly MessageRule[] = [
  { name: "search path and advice", pattern: / in @INC .*/g, becomes: " in @INC" },
  { name: "advice", pattern: / \((?:did|perhaps) you forg[eo]t .*/g, becomes: "" },
  { name: "run-time string", pattern: /(string \(|Argument )".{0,40}?"(?:\.\.\.)?/g, becomes: "$1<value>" },
];

/** Frames go unnamed, because only Carp's optional backtrace names subroutines. */
export function parseFrames(lines: readonly string[]): Frame[] {
  return matchLines(lines, ANY_PLACE).map((place) => toFrame(place, LIBRARY.test(place.file ?? "")));
}
