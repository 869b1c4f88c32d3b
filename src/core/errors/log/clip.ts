export const MAX_TEXT_LENGTH = 256 * 1024;

const MARKER = "\n\n[… the middle of this text was left out …]\n\n";
/** Well under half, so that the result still fits if redaction finds something new at the cuts. */
const KEPT = MAX_TEXT_LENGTH / 2 - 1024;
const MAX_PARTIAL_LINE = 16 * 1024;

/** The start and the end of a long text, cut at line ends where there are any. */
export function clip(text: string): string {
  const head = text.slice(0, KEPT);
  const tail = text.slice(-KEPT);
  const headEnd = head.lastIndexOf("\n");
  const tailStart = tail.indexOf("\n") + 1;
  return [
    KEPT - headEnd <= MAX_PARTIAL_LINE ? head.slice(0, headEnd) : head,
    tailStart <= MAX_PARTIAL_LINE ? tail.slice(tailStart) : tail,
  ]
    .join(MARKER)
    .toWellFormed();
}
