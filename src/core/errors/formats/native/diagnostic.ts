import { matchLines } from "../../lines.ts";
import { type Frame, isOwn } from "../../thrown.ts";
import { type Cursor, type Format, toReading, type Wording } from "../format.ts";
import { toNativeFrame } from "./frames.ts";

/** Only an absolute path can be known to hold spaces. */
const PLACE = /(?<file>(?:[A-Za-z]:[\\/]|\/)[^:]+|[^\s:/][^\s:]*):(?<line>\d+)(?::(?<column>\d+))?/.source;
const LEVEL = /(?:[fF]atal )?(?<level>[eE]rror|[wW]arning)(?:\[(?<code>[\w-]+)\])?/.source;

const REQUIRED_FROM = new RegExp(`^${PLACE}: +(?:recursively )?required (?:from|by)`);
const INCLUDED_FROM = new RegExp(`^(?:In file included| +) from ${PLACE}[:,]$`);
const NOTE = new RegExp(`^${PLACE}: note: `);
const GUTTER = /^ *(?<line>\d+|\+\+\+)? \|(?: (?<code>.*)|$|\+)/;
const CARET = /^[\s~]*\^[\s~^]*$/;
const MAX_CONTEXT = 60;

const WORDING: Wording = [
  { name: "flag", pattern: / \[-(?:W[^\]]*|fpermissive)\]$/g, becomes: "" },
  { name: "suggestion", pattern: /; did you mean .*/g, becomes: "" },
  { name: "expanded alias", pattern: / \{aka [^}]*\}| \(aka '[^']*'\)/g, becomes: "" },
  { name: "inline namespace", pattern: /\bstd::__(?:cxx11|1)::/g, becomes: "std::" },
  {
    name: "gcc's undeclared name",
    pattern: /^['‘](\w+)['’] (?:undeclared.*|was not declared in this scope)/g,
    becomes: "use of undeclared identifier '$1'",
  },
  { name: "gcc's missing header", pattern: /^(\S+): No such file or directory/g, becomes: "'$1' file not found" },
  {
    name: "gcc's missing member",
    pattern: /^['‘](?:(?:struct|class) )?([^'’]+)['’] has no member named (\S+)/g,
    becomes: "no member named $2 in '$1'",
  },
];

/** `file:line:column: error: message`, as gcc, clang, swiftc, mypy and many other tools write it. */
export const diagnostic: Format = {
  keyword: /(?:rror|arning)[[:]/,
  opening: new RegExp(String.raw`^${PLACE}: ${LEVEL}: (?!.*\[SC\d+\]$)(?<message>.+)`),
  wording: WORDING,
  read(cursor) {
    const { lines, at, groups } = cursor;
    const { level = "", code, message = "", ...place } = groups;
    const end = findNotesEnd(lines, at);
    const site = toNativeFrame({ ...place, statement: readQuotedCode(cursor) });
    const frames = isOwn(site) ? [site] : [site, ...readIncludeTrail(cursor, end)];
    const kind = level.toLowerCase() === "warning" ? "warning" : "error";
    return toReading(kind, { type: code, message, frames }, end);
  },
};

/** An error with no place, such as an unknown flag or a missing input. */
export const compilerDriver: Format = {
  keyword: /error: /,
  opening:
    /^(?:[\w.-]{0,40}(?:gcc|g\+\+|clang(?:\+\+)?)(?:-\d+)?|cc|c\+\+|cc1\w*|collect2|<unknown>:0)(?:\.exe)?: (?:fatal )?error: (?<text>.+)/,
  read: ({ at, groups: { text = "" } }) =>
    /^(?:ld returned|link(?:er)? command failed|no input files)/.test(text) && at > 0
      ? { findings: [], end: at + 1 }
      : toReading("error", { message: text }, at + 1),
};

function readQuotedCode({ lines, at, groups }: Cursor): string | undefined {
  if (CARET.test(lines[at + 2] ?? "")) return lines[at + 1];
  const excerpt = lines.slice(at + 1, at + 5).map((line) => GUTTER.exec(line)?.groups);
  return excerpt[0] && excerpt.find((row) => row?.line === groups.line)?.code;
}

/** An `#include` trail belongs to this diagnostic only if a note follows it. */
function findNotesEnd(lines: readonly string[], at: number): number {
  let end = at + 1;
  for (let next = end; next < Math.min(lines.length, end + MAX_CONTEXT); next++) {
    const line = lines[next] ?? "";
    if (NOTE.test(line) || GUTTER.test(line) || CARET.test(line) || CARET.test(lines[next + 1] ?? "")) end = next + 1;
    else if (!INCLUDED_FROM.test(line)) break;
  }
  return end;
}

/** How the project reached a library's header: gcc lists instantiations above the error, and clang in notes below. */
function readIncludeTrail({ lines, at, floor }: Cursor, end: number): Frame[] {
  const above = lines.slice(Math.max(floor, at - MAX_CONTEXT), at);
  const readPlaces = (some: readonly string[], pattern: RegExp): Frame[] =>
    matchLines(some, pattern).map(toNativeFrame);
  const uses = [...readPlaces(above, REQUIRED_FROM), ...readPlaces(lines.slice(at + 1, end), NOTE)];
  if (uses.some(isOwn)) return uses;
  // gcc lists includes innermost first, and clang outermost first with the whole phrase on each line.
  const includes = readPlaces(above, INCLUDED_FROM);
  return above.some((line) => line.endsWith(",")) ? includes : includes.reverse();
}
