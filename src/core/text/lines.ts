/** A file's lines. A final line end closes the last line rather than starting another. */
export function splitLines(text: string): string[] {
  const lines = text.split("\n");
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

/** Lines with their true numbers in the margin, and `>` on the marked one. */
export function numberLines(lines: string[], startLine: number, marked?: number): string {
  const width = String(startLine + lines.length - 1).length;
  const margin = (number: number): string => {
    const mark = marked === undefined ? "" : number === marked ? "> " : "  ";
    return `${mark}${String(number).padStart(width)}|`;
  };
  return lines.map((line, index) => `${margin(startLine + index)}${line && ` ${line}`}`).join("\n");
}

/** What a line takes from an answer's budget: its JSON form, its margin and its indentation. */
export function measureLine(line: string): number {
  return JSON.stringify(line).length + 16;
}
