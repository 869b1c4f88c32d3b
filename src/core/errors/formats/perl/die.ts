import { matchLines, skipLines } from "../../lines.ts";
import { type Frame, toFrame } from "../../thrown.ts";
import { type Format, toReading, type Wording } from "../format.ts";

export const PLACE =
  /at (?<file>\(eval \d+\)|\S+|(?:[A-Za-z]:)?[\\/](?:(?! at )[^:]){1,200}?\.(?:p[lm]|t)) line (?<line>\d+)/.source;

const ANY_PLACE = new RegExp(PLACE);
const LIBRARY = /(?:^|[\\/])(?:perl5|site_perl|vendor_perl|Strawberry)[\\/]|^\/System\/|^\(eval |^-e?$/;

export const PERL_WORDING: Wording = [
  { name: "search path and advice", pattern: / in @INC .*/g, becomes: " in @INC" },
  { name: "advice", pattern: / \((?:did|perhaps) you forg[eo]t .*/g, becomes: "" },
  { name: "run-time string", pattern: /(string \(|Argument )".{0,40}?"(?:\.\.\.)?/g, becomes: "$1<value>" },
];

const LAST_READ = /(?:, <[^>]{0,40}> (?:line|chunk) \d+)?/.source;
const ENDING = /(?:\.$|, (?<near>near ".*|at end of line|at EOF|within \w+))/.source;
/** The search path can be so long that the line is cut before its place. */
const NOT_IN_INC = /(?=Can't locate \S+ in @INC)/.source;
const OPENING = new RegExp(`^(?:(?<message>.*?) ${PLACE}${LAST_READ}${ENDING}|${NOT_IN_INC})`);

/** Carp's backtrace, and the notes of each file that was waiting for this one. */
const TRAILER =
  /^\s+\S.* called at |^ at \S+ line \d|^\s+\((?:Missing|Might be|Do you need)|^\s+\.\.\.propagated at |^(?:BEGIN failed--|BEGIN not safe|Compilation failed in require|Execution of .* aborted)/;
/** `die` and `warn` print alike, so only Perl's own warnings can be told. */
const WARNING =
  /^(?:Use of uninitialized|Wide character|Odd number of|Deep recursion|Useless use|Possible |Scalar value|Reference found|Unquoted string|Use of .* deprecated)|isn't numeric|found where operator expected|masks earlier declaration|redefined$|used only once|is (?:experimental|deprecated)|on (?:closed|unopened) filehandle/;

export const perlDie: Format = {
  keyword: / line \d|@INC/,
  opening: OPENING,
  read({ lines, at, floor, groups: { message = lines[at] ?? "", near } }) {
    const end = skipLines(lines, at + 1, TRAILER);
    // Carp puts the place on a line of its own after a message that ends in a newline.
    const text = message || (at > floor && lines[at - 1]) || "Died";
    const kind = WARNING.test(text) || TRAILER.test(text) ? "warning" : "error";
    const frames = parseFrames(lines.slice(at, end));
    return toReading(kind, { message: near ? `${text}, ${near}` : text, frames }, end);
  },
};

/** Frames go unnamed, because only Carp's optional backtrace names subroutines. */
export function parseFrames(lines: readonly string[]): Frame[] {
  return matchLines(lines, ANY_PLACE).map((place) => toFrame(place, LIBRARY.test(place.file ?? "")));
}
