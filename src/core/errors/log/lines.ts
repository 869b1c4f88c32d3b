import { shorten } from "../../text/printable.ts";
import { expandReports } from "../reports/expand.ts";
import { namesErrorType } from "../thrown.ts";
import { stripPrefixes } from "./prefixes.ts";
import { stripSharedPrefixes } from "./shared-prefix.ts";
import { unescapeLine, unescapeText } from "./unescape.ts";

/** Every later stage relies on this bound for its running time. */
const MAX_LINE_LENGTH = 1000;
/** A web page or a chat turns spaces into these. */
const NO_BREAK_SPACE = /[\u00a0\u2007\u202f]/g;
const NOT_ASCII = /[^\t\n -~]/;
/** What a CI system writes for its own page to fold and time a part of the log. */
const FOLD_MARK = /(?:travis_(?:time|fold)|section_(?:start|end)):[\w.:=,[\]-]{1,200}$\n?/gm;

const ERROR_MARK = "##[error]";
const LABELLED = /^\s|^$|^\S*(?:error|exception|fatal|fail|panic)|\berror(?::| [A-Z]+\d)|^\S+\.\w+[:(]\d/i;
const FENCE = /^ {0,3}`{3,}[\w+-]* *$/;
/** A person's own words around a pasted log are few. More than this, and the fences are part of the log. */
const MAX_PROSE_LINES = 6;

/** The log that a text holds, before a chat, a page or a JSON field wrapped it. */
export function unwrap(text: string): string {
  const saved = text.includes("```") ? unfence(text.split("\n")).join("\n") : text;
  const log = unlink(unescapeText(saved));
  const written = log.includes('{"') ? log.split("\n").map(unescapeLine).join("\n") : log;
  return NOT_ASCII.test(written) ? written.replace(NO_BREAK_SPACE, " ").normalize("NFC") : written;
}

/** A log's lines as the program wrote them, before CI, a container or a logger put anything in front. */
export function toLines(log: string): string[] {
  const stripped = stripPrefixes(dedent(log.replace(FOLD_MARK, "").split("\n")));
  const written = stripSharedPrefixes(stripped.map((line) => unmark(line.trimEnd())));
  return dedent(expandReports(written).map((line) => shorten(line, MAX_LINE_LENGTH).trimEnd()));
}

/** CI puts its mark both on lines that a tool labelled as errors, and on an action's plain words, which need a label. */
function unmark(line: string): string {
  if (!line.startsWith(ERROR_MARK)) return line;
  const said = line.slice(ERROR_MARK.length);
  return LABELLED.test(said) ? said : `Error: ${said}`;
}

export function cleanLines(text: string): string[] {
  return toLines(unwrap(text));
}

export function indentOf(line: string): number {
  return line.length - line.trimStart().length;
}

export function dedent(lines: readonly string[]): string[] {
  let margin = MAX_LINE_LENGTH;
  for (const line of lines) {
    const indent = indentOf(line);
    if (indent < line.length) margin = Math.min(margin, indent);
    if (margin === 0) return [...lines];
  }
  return lines.map((line) => line.slice(margin));
}

/** A line passes a list of tests if it passes any of them. */
type LineTest = RegExp | ((line: string) => boolean) | LineTest[];

function passes(line: string, test: LineTest): boolean {
  if (test instanceof RegExp) return test.test(line);
  return Array.isArray(test) ? test.some((each) => passes(line, each)) : test(line);
}

/** The index of the first line from `start` that passes the test, or `end` if none before it does. */
export function findLine(lines: readonly string[], start: number, test: LineTest, end = lines.length): number {
  let at = start;
  while (at < Math.min(end, lines.length) && !passes(lines[at] ?? "", test)) at++;
  return at;
}

/** The index of the first line from `start` that fails the test, or `end` if none before it does. */
export function skipLines(lines: readonly string[], start: number, test: LineTest, end = lines.length): number {
  return findLine(lines, start, (line) => !passes(line, test), end);
}

/** The lines from `start` up to the first that passes the test. */
export function takeUntil(lines: readonly string[], start: number, test: LineTest, end = lines.length): string[] {
  return lines.slice(start, findLine(lines, start, test, end));
}

export function skipBlanks(lines: readonly string[], start: number): number {
  return findLine(lines, start, (line) => line !== "");
}

/** Where the lines after `at` stop being indented, at least as far as it is. */
export function endOfIndent(lines: readonly string[], at: number): number {
  const margin = Math.max(indentOf(lines[at] ?? ""), 1);
  return findLine(lines, at + 1, (line) => line !== "" && indentOf(line) < margin);
}

/** Where the lines indented under line `at` end. Blank lines belong to the block. */
export function endOfBlock(lines: readonly string[], at: number): number {
  const margin = indentOf(lines[at] ?? "");
  return findLine(lines, at + 1, (line) => line !== "" && indentOf(line) <= margin);
}

/** A log that was pasted into a message as one fenced block is that block. Any other text only loses its fences. */
function unfence(lines: readonly string[]): readonly string[] {
  const fences = lines.flatMap((line, at) => (line.includes("```") && FENCE.test(line) ? [at] : []));
  const [open, close] = fences;
  if (open === undefined) return lines;

  const prose = [...lines.slice(0, open), ...lines.slice((close ?? open) + 1)].filter(Boolean);
  const block = lines.slice(open + 1, close);
  const isPaste = fences.length === 2 && prose.length <= MAX_PROSE_LINES && !prose.some(namesErrorType);
  return isPaste ? block : lines.filter((line) => !FENCE.test(line));
}

/** GitHub's log page links each line's number, and a copy can put that link on the same digits inside the line. */
function unlink(text: string): string {
  return text.includes("](http") ? text.replace(/\[(\d{1,7})\]\(https?:\/\/[^\s()]{1,300}\)/g, "$1") : text;
}
