import { findLine, skipLines } from "../../lines.ts";
import type { Thrown } from "../../thrown.ts";
import { type Cursor, type Format, type Reading, toChainReading, toReading, type Wording } from "../format.ts";
import { CLASS, parseStack, STACK_ENTRY, toPhpFrame } from "./stack.ts";

export const PHP_WORDING: Wording = [
  { name: "caller's place", pattern: /, called in .* on line \d+(?: and defined)?/g, becomes: "" },
  { name: "other place", pattern: / in \S.{0,300}?\.php(?: on line |:)\d+/g, becomes: "" },
  { name: "include path", pattern: / \(include_path=.*/g, becomes: "" },
  { name: "PHP 7's variable", pattern: /^Undefined variable: /g, becomes: "Undefined variable $$" },
  { name: "PHP 7's index", pattern: /^Undefined index: (.*)/g, becomes: 'Undefined array key "$1"' },
  { name: "PHP 7's offset", pattern: /^Undefined offset: /g, becomes: "Undefined array key " },
  { name: "PHP 7's stream", pattern: /failed to open stream/g, becomes: "Failed to open stream" },
  { name: "PHP 8.3's booleans", pattern: /\b(on|of type) (?:true|false)$/g, becomes: "$1 bool" },
  { name: "closure", pattern: /\{closure:[^}]*\}/g, becomes: "{closure}" },
  { name: "Laravel's query", pattern: / \((?:Connection: \w+, |SQL: ).*/g, becomes: "" },
];

const LEVEL = /(?<level>(?:Recoverable f|Catchable f|F)atal error|Parse error|Warning|Notice|Deprecated)/.source;
/** Whatever a web server or a log file put in front ends with the word PHP. */
const OPENING = new RegExp(`^(?:.{0,300}?PHP |<b>)?${LEVEL}(?:</b>)?: {1,2}(?<text>.+)`);
const FILE = /(?<file>(?:[A-Za-z]:)?(?:(?! in )[^:]|:\/\/){1,300}?)/.source;
const DIAGNOSTIC = new RegExp(String.raw`^(?<message>.*) in ${FILE} on line (?<line>\d+)(?=$|[,"'])`);
const LINK = new RegExp(`^(?:Uncaught|Next) (?<type>${CLASS})(?:: |(?= in )|$)`);
const THROW_SITE = new RegExp(String.raw` in ${FILE}:(?<line>\d+)$`);
const THROWN_IN = /^\s*thrown in /;
const MARKUP = /<\/?b>|<br \/>/g;
const ENTITIES: Partial<Record<string, string>> = {
  "&gt;": ">",
  "&lt;": "<",
  "&quot;": '"',
  "&#039;": "'",
  "&amp;": "&",
};
const MAX_MESSAGE_LINES = 20;

/** What PHP itself reports. With `log_errors` and `display_errors` both on, it comes twice and signs the same. */
export const phpEngine: Format = {
  keyword: /(?:error|Warning|Notice|Deprecated)[<:]/,
  opening: OPENING,
  read(cursor) {
    const { level = "", text = "" } = cursor.groups;
    if (LINK.test(text)) return readUncaught(cursor);
    const { message, ...place } = DIAGNOSTIC.exec(withoutMarkup(text))?.groups ?? {};
    // Other tools say "Warning: … in … on line 3" too.
    if (!message || !(cursor.lines[cursor.at]?.includes("PHP ") || /\.(?:php|phtml|inc)\b/.test(text)))
      return undefined;
    const kind = level.endsWith("error") ? "error" : "warning";
    return toReading(kind, { type: level, message, frames: [toPhpFrame(place)] }, cursor.at + 1);
  },
};

function readUncaught({ lines, at, groups: { text = "" } }: Cursor): Reading | undefined {
  const end = findReportEnd(lines, at);
  // Apache writes the whole report on one line.
  const heading = text.includes("\\nStack trace:")
    ? text.split(/\\n(?=Stack trace:|#\d|Next |\\n| {2}thrown)/)
    : [text];
  const links: string[][] = [];
  for (const line of [...heading, ...lines.slice(at + 1, end)].map(withoutMarkup)) {
    if (LINK.test(line)) links.push([]);
    links.at(-1)?.push(line);
  }
  // The root cause is printed first.
  return toChainReading(links.reverse().map(parseLink), end);
}

function findReportEnd(lines: readonly string[], at: number): number {
  let end = at + 1;
  for (let link = at; link === at || lines[link]?.startsWith("Next "); link = lines[end] === "" ? end + 1 : end) {
    const stack = findLine(lines, link + 1, [STACK_ENTRY, OPENING], link + MAX_MESSAGE_LINES);
    if (!STACK_ENTRY.test(lines[stack] ?? "")) return link + 1;
    end = skipLines(lines, stack, STACK_ENTRY);
  }
  return THROWN_IN.test(lines[end] ?? "") ? end + 1 : end;
}

function parseLink(lines: readonly string[]): Thrown {
  const siteLine = lines.findIndex((line) => THROW_SITE.test(line));
  const last = Math.max(0, siteLine);
  const text = lines.slice(0, last + 1).join("\n");
  const site = THROW_SITE.exec(lines[last] ?? "");
  const message = text.slice(0, text.length - (site?.[0].length ?? 0)).replace(LINK, "");
  return { type: LINK.exec(text)?.groups?.type, message, frames: parseStack(site?.groups ?? {}, lines) };
}

/** `html_errors` is on by default under a web server. */
function withoutMarkup(line: string): string {
  return line.replace(MARKUP, "").replace(/&#?\w+;/g, (entity) => ENTITIES[entity] ?? entity);
}
