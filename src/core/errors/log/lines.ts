import { shorten } from "../../text/printable.ts";
import { unfence } from "./markdown.ts";
import { stripPrefixes } from "./prefixes.ts";
import { unescapeLine, unescapeText } from "./unescape.ts";

/** Every later stage relies on this bound for its running time. */
const MAX_LINE_LENGTH = 1000;

/** The lines as the program wrote them, before CI, a container, a logger or a chat wrapped them. */
export function cleanLines(text: string): string[] {
  const saved = text.includes("```") ? unfence(split(text)).join("\n") : text;
  const written = split(unescapeText(saved));
  const isStructured = written.some((line) => line.includes('{"'));
  const lines = stripPrefixes(dedent(isStructured ? split(written.map(unescapeLine).join("\n")) : written));
  return dedent(lines.map((line) => shorten(line, MAX_LINE_LENGTH).trimEnd()));
}

function split(text: string): string[] {
  return text.split("\n");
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

/** The index of the first line from `start` that passes the test, or `end` if none before it does. */
export function findLine(
  lines: readonly string[],
  start: number,
  test: (line: string) => boolean,
  end: number = lines.length,
): number {
  let at = start;
  while (at < Math.min(end, lines.length) && !test(lines[at] ?? "")) at++;
  return at;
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
