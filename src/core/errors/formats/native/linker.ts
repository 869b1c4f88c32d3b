import { findLine } from "../../lines.ts";
import type { Frame, Thrown } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { toNativeFrame } from "./frames.ts";

const LINKER = /(?:\S*[\\/-])?(?:ld(?:64)?(?:\.\w+)?|lld|mold)(?:\.exe)?: (?:(?:fatal )?error: )?/.source;
/** With debug information GNU ld names a line, and otherwise an offset in a section. */
const GNU_PLACE = /(?:[^\s:]+\.o:)?(?<file>(?:[A-Za-z]:)?[^:]+):(?:(?<line>\d+)(?::\([^()]*\))?|\([^()]*\)): /.source;
const OPENING = new RegExp(
  `^(?:${LINKER}|(?=${GNU_PLACE.replace(/\?<\w+>/g, "?:")}(?:undefined reference|multiple definition))|(?=Undefined symbols for |duplicate symbol '))(?<text>.+)`,
);
const GNU_REFERENCE = new RegExp(`^${GNU_PLACE}(?<text>.+)`);
const LLD_REFERENCE = /^>>> (?:referenced by|defined at) (?:\S+ \()?(?<file>[^:()]+\.(?!o\b)\w+)(?::(?<line>\d+))?/;
const APPLE_SYMBOL = /^\s+"?_?(?<symbol>.+?)"?, referenced from:$/;
const NOT_A_FAILURE =
  /^(?:warning|note|NOTE): |: (?:warning: |[iI]n function )|^(?:symbol\(s\) not found|\d+ duplicate symbol|Undefined symbols:|skipping incompatible)/;

/** GNU ld, gold, lld, mold and Apple's linker. */
export const linker: Format = {
  keyword: /ld(?:64|[.:])|undefined ref|multiple def|Undefined sym|duplicate sym/,
  opening: OPENING,
  wording: [
    {
      name: "GNU's missing symbol",
      pattern: /^undefined reference to [`'‘](.*)['’]$/g,
      becomes: "undefined symbol: $1",
    },
    {
      name: "repeated symbol",
      pattern: /^(?:multiple definition of|duplicate symbol:?) [`']?([^']+).*/g,
      becomes: "duplicate symbol: $1",
    },
    {
      name: "missing library",
      pattern:
        /^(?:(?:cannot find|unable to find library|library not found for) -l([^\s:]+).*|library '(.+)' not found)/g,
      becomes: "cannot find -l$1$2",
    },
  ],
  read({ lines, at }) {
    const end = findLine(lines, at + 1, (line) => !/^(?:>>>| {2})/.test(line) || OPENING.test(line));
    const failure = findLinkFailure(lines.slice(at, end));
    return failure && toReading("error", failure, end);
  },
};

/** The first complaint in a linker's output. */
export function findLinkFailure(lines: readonly string[]): Thrown | undefined {
  for (const [at, line] of lines.entries()) {
    const text = OPENING.exec(line)?.groups?.text;
    if (!text || NOT_A_FAILURE.test(text)) continue;
    const symbol = APPLE_SYMBOL.exec(lines[at + 1] ?? "")?.groups?.symbol;
    if (symbol) return { type: undefined, message: `undefined symbol: ${symbol}`, frames: [] };
    const reference = GNU_REFERENCE.exec(text)?.groups ?? LLD_REFERENCE.exec(lines[at + 1] ?? "")?.groups;
    const frames: Frame[] = reference ? [toNativeFrame(reference)] : [];
    return { type: undefined, message: reference?.text ?? text, frames };
  }
  return undefined;
}
