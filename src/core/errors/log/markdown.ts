import { namesErrorType } from "../thrown.ts";

const FENCE = /^ {0,3}`{3,}[\w+-]* *$/;
/** A person's own words around a pasted log are few. More than this, and the fences are part of the log. */
const MAX_PROSE_LINES = 6;

/** A log that was pasted into a message as one fenced block is that block. Any other text only loses its fences. */
export function unfence(lines: readonly string[]): readonly string[] {
  const fences = lines.flatMap((line, at) => (line.includes("```") && FENCE.test(line) ? [at] : []));
  const [open, close] = fences;
  if (open === undefined) return lines;

  const prose = [...lines.slice(0, open), ...lines.slice((close ?? open) + 1)].filter(Boolean);
  const block = lines.slice(open + 1, close);
  const isPaste = fences.length === 2 && prose.length <= MAX_PROSE_LINES && !prose.some(namesErrorType);
  return isPaste ? block : lines.filter((line) => !FENCE.test(line));
}

/** GitHub's log page links each line's number, and a copy can put that link on the same digits inside the line. */
export function unlink(text: string): string {
  return text.includes("](http") ? text.replace(/\[(\d{1,7})\]\(https?:\/\/[^\s()]{1,300}\)/g, "$1") : text;
}
