// Searching and splitting lists of lines, for the formats and the fallback.

/** Every later stage relies on this bound for its running time. */
export const MAX_LINE_LENGTH = 1000;

/** The named groups of a match. */
export type Groups = Partial<Record<string, string>>;

export function measureIndent(line: string): number {
  return line.length - line.trimStart().length;
}

export function dedent(lines: readonly string[]): string[] {
  let margin = MAX_LINE_LENGTH;
  for (const line of lines) {
    const indent = measureIndent(line);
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
export function findIndentEnd(lines: readonly string[], at: number): number {
  const margin = Math.max(measureIndent(lines[at] ?? ""), 1);
  return findLine(lines, at + 1, (line) => line !== "" && measureIndent(line) < margin);
}

/** Where the lines indented under line `at` end. Blank lines belong to the block. */
export function findBlockEnd(lines: readonly string[], at: number): number {
  const margin = measureIndent(lines[at] ?? "");
  return findLine(lines, at + 1, (line) => line !== "" && measureIndent(line) <= margin);
}

/** The named groups of each line that matches one of the patterns. */
export function matchLines(lines: readonly string[], ...patterns: RegExp[]): Groups[] {
  const matches = lines.map((line) => patterns.find((pattern) => pattern.test(line))?.exec(line)?.groups);
  return matches.filter((groups) => groups !== undefined);
}

/** The named groups of the first line that matches. */
export function firstMatch(lines: readonly string[], pattern: RegExp): Groups | undefined {
  return pattern.exec(lines.find((line) => pattern.test(line)) ?? "")?.groups;
}

/** Starts a new part at each line that matches `marker`, such as `Caused by: `, and removes the matched text. */
export function splitAt(lines: readonly string[], marker: RegExp): [string[], ...string[][]] {
  const parts: [string[], ...string[][]] = [[]];
  for (const line of lines) {
    if (marker.test(line)) parts.push([]);
    parts.at(-1)?.push(line.replace(marker, ""));
  }
  return parts;
}

/** The parts between the lines that match `separator`, which are left out. */
export function splitBetween(lines: readonly string[], separator: RegExp): string[][] {
  return splitAt(lines, separator).map((part, index) => (index === 0 ? part : part.slice(1)));
}

export function joinTrimmed(lines: readonly string[], separator: string): string {
  return lines.map((line) => line.trim()).join(separator);
}
