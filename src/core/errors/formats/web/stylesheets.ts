import { matchLines, skipLines } from "../../lines.ts";
import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { findCompileError } from "../javascript/compile-error.ts";
import { findErrorEnd } from "../javascript/v8-stack.ts";

const LIBSASS_PLACE = /^ +(?:on|from) line (?<line>\d+)(?::(?<column>\d+))? of (?<file>[^,]+)/;
const POSTCSS = /^CssSyntaxError: /;

/** LibSass. Dart Sass draws a box, like other compilers. */
export const libSass: Format = {
  language: "css",
  isBuild: true,
  opening: /^ +on line \d+(?::\d+)? of \S.*\.s[ac]ss\b/,
  read({ lines, at, floor }) {
    if (at === floor) return undefined;
    const end = skipLines(lines, at, LIBSASS_PLACE);
    const frames = matchLines(lines.slice(at, end), LIBSASS_PLACE).map((place) => toFrame(place));
    return toReading("error", { message: (lines[at - 1] ?? "").replace(/^\w*Error: /, ""), frames }, end);
  },
};

export const less: Format = {
  language: "css",
  isBuild: true,
  opening:
    /^(?<type>\w+Error): (?<message>.+?) in (?<file>(?:[A-Za-z]:)?\S[^:]{0,300}\.less) on line (?<line>\d+), column (?<column>\d+):$/,
  read({ lines, at, groups }) {
    const end = skipLines(lines, at + 1, /^\d+(?: |$)/);
    const number = `${groups.line} `;
    const statement = lines.slice(at + 1, end).find((line) => line.startsWith(number));
    const frames = [toFrame({ ...groups, statement: statement?.slice(number.length) })];
    return toReading("error", { type: groups.type, message: groups.message ?? "", frames }, end);
  },
};

export const postCss: Format = {
  language: "css",
  isBuild: true,
  opening: POSTCSS,
  read({ lines, at }) {
    const thrown = findCompileError(lines.slice(at, at + 1));
    return thrown && toReading("error", thrown, findErrorEnd(lines, at + 1, POSTCSS));
  },
};
