import { Failure } from "../failure.ts";
import { REDACTED } from "../redaction/detector.ts";
import type { Change, Edit } from "./change.ts";

/** A statement that starts on a change's line may run on this far. */
const STATEMENT_LINES = 30;
const WORD = /[\p{L}\p{N}_$]/u;

interface Span {
  start: number;
  end: number;
}
interface Replacement extends Span {
  text: string;
}

/** Applies one file's changes, and restates them as edits of whole lines that are each unique in it. */
export function applyChanges(before: string, changes: Change[]): { after: string; edits: Edit[] } {
  const file = changes[0]?.file ?? "";
  const replacements = changes.map((change) => locate(before, change)).sort((a, b) => a.start - b.start);
  if (replacements.some(({ start }, index) => start < (replacements[index - 1]?.end ?? 0))) {
    throw doesNotApply(`two of its edits overlap in ${file}`);
  }
  const after = applyReplacements(before, { start: 0, end: before.length }, replacements);
  if (after === before) throw doesNotApply(`it changes nothing in ${file}`);

  const toEdit = (span: Span): Edit => ({
    file,
    old_string: before.slice(span.start, span.end),
    new_string: applyReplacements(before, span, replacements),
  });
  const spans = mergeSpans(replacements.map((replacement) => widenSpan(before, replacement)));
  const edits = spans.map(toEdit);
  if (applyInTurn(before, edits) === after) return { after, edits };
  // One edit's new text contains another's old text, so they are joined into one edit.
  return { after, edits: [toEdit({ start: spans[0]?.start ?? 0, end: spans.at(-1)?.end ?? 0 })] };
}

function locate(text: string, { file, old_string, new_string, line, column = 1 }: Change): Replacement {
  const [old, replacement] = [old_string.replaceAll("\r\n", "\n"), new_string.replaceAll("\r\n", "\n")];
  const at = (start: number): Replacement => ({ start, end: start + old.length, text: replacement });
  if (old !== "" && isUnique(text, old)) return at(text.indexOf(old));
  if (!text.includes(old)) throw doesNotApply(`its old_string is not in ${file}`);
  if (line === undefined) throw doesNotApply(`its old_string is not unique in ${file}`);

  const lineStart = skipLines(text, 0, line - 1);
  if (old === "") return at(lineStart);
  const [lineEnd, limit] = [skipLines(text, lineStart, 1), skipLines(text, lineStart, STATEMENT_LINES)];
  const starts: number[] = [];
  for (let start = text.indexOf(old, lineStart); start >= 0 && start < limit; start = text.indexOf(old, start + 1)) {
    if (!splitsWord(text, start) && !splitsWord(text, start + old.length)) starts.push(start);
  }
  const distance = (start: number): number => (start < lineEnd ? Math.abs(start - (lineStart + column - 1)) : start);
  const [best] = starts.sort((a, b) => Number(a >= lineEnd) - Number(b >= lineEnd) || distance(a) - distance(b));
  if (best === undefined) throw doesNotApply(`its old_string is not at line ${line} of ${file}`);
  return at(best);
}

/**
 * Widens a span to whole lines, then further until its text is unique. It stays narrow if widening would take in
 * redacted text, which an editor could not find in the real file.
 */
function widenSpan(text: string, span: Span): Span {
  const lineStart = (offset: number): number => (offset <= 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1);
  const lineEnd = (offset: number): number => {
    const end = text.indexOf("\n", offset);
    return end < 0 ? text.length : end;
  };
  let start = lineStart(span.start);
  let end = text[span.end - 1] === "\n" && span.end > span.start ? span.end : lineEnd(span.end);
  for (let lines = 1; !isUnique(text, text.slice(start, end)) && end - start < text.length; lines *= 2) {
    for (let step = 0; step < lines; step++) [start, end] = [lineStart(start - 1), lineEnd(end + 1)];
  }
  const isBetterNarrow = text.slice(start, end).includes(REDACTED) && isUnique(text, text.slice(span.start, span.end));
  return isBetterNarrow ? span : { start, end };
}

function mergeSpans(spans: Span[]): Span[] {
  const joined: Span[] = [];
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    const last = joined.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else joined.push({ start, end });
  }
  return joined;
}

function applyReplacements(text: string, span: Span, replacements: Replacement[]): string {
  let result = "";
  let done = span.start;
  for (const { start, end, text: inserted } of replacements) {
    if (start < span.start || end > span.end) continue;
    result += text.slice(done, start) + inserted;
    done = end;
  }
  return result + text.slice(done, span.end);
}

function applyInTurn(text: string, edits: Edit[]): string | undefined {
  let current = text;
  for (const { old_string, new_string } of edits) {
    if (!isUnique(current, old_string)) return undefined;
    current = current.replace(old_string, () => new_string);
  }
  return current;
}

function isUnique(text: string, part: string): boolean {
  const first = text.indexOf(part);
  return part.trim() !== "" && first >= 0 && !text.includes(part, first + 1);
}

function skipLines(text: string, from: number, count: number): number {
  let offset = from;
  for (let skipped = 0; skipped < count && offset < text.length; skipped++) {
    offset = text.indexOf("\n", offset) + 1 || text.length;
  }
  return offset;
}

function splitsWord(text: string, offset: number): boolean {
  return WORD.test(text.charAt(offset - 1)) && WORD.test(text.charAt(offset));
}

function doesNotApply(reason: string): Failure {
  return new Failure("invalid_argument", `The edit does not apply: ${reason}.`);
}
