import { redact } from "../../redaction/redact.ts";

export const MAX_TEXT_LENGTH = 256 * 1024;

const MARKER = "\n\n[… the middle of this text was left out …]\n\n";
/** Well under half, so that the result still fits if redaction finds something new at the cuts. */
const KEPT = MAX_TEXT_LENGTH / 2 - 1024;
const MAX_PARTIAL_LINE = 16 * 1024;
/** Longer than any credential. */
const MARGIN = 16 * 1024;

/** The text without its credentials and, when it is too long, without its middle. The cost stops growing at the limit. */
export function redactAndClip(text: string): { redacted: string; clipped: boolean } {
  const isFarTooLong = text.length > 2 * (KEPT + MARGIN);
  let redacted = isFarTooLong ? redact(redactedEnds(text)) : redact(text);
  const clipped = isFarTooLong || redacted.length > MAX_TEXT_LENGTH;
  while (redacted.length > MAX_TEXT_LENGTH) redacted = redact(joinEnds(redacted, redacted));
  return { redacted, clipped };
}

/** A cut can leave half a credential that no rule knows, so each end is redacted with a margin that is then dropped. */
function redactedEnds(text: string): string {
  const head = redact(text.slice(0, KEPT + MARGIN)).slice(0, -MARGIN);
  const tail = redact(text.slice(-KEPT - MARGIN)).slice(MARGIN);
  return joinEnds(head, tail);
}

/** Cuts at line ends where there are any. */
function joinEnds(start: string, end: string): string {
  const [head, tail] = [start.slice(0, KEPT), end.slice(-KEPT)];
  const headEnd = head.lastIndexOf("\n");
  const tailStart = tail.indexOf("\n") + 1;
  return [
    headEnd >= 0 && head.length - headEnd <= MAX_PARTIAL_LINE ? head.slice(0, headEnd) : head,
    tailStart <= MAX_PARTIAL_LINE ? tail.slice(tailStart) : tail,
  ]
    .join(MARKER)
    .toWellFormed();
}
